# Needs an adapter that offers these two series through the custom metrics API.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: lipdrift
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: lipdrift
  minReplicas: 2
  maxReplicas: 200
  metrics:
    - type: Pods
      pods:
        metric:
          name: lipdrift_active_streams
        target:
          type: AverageValue
          # Half of LIPDRIFT_MAX_STREAMS, so that one of two replicas can take all the streams.
          averageValue: "100"
    - type: Pods
      pods:
        metric:
          name: lipdrift_load
        target:
          type: AverageValue
          # Half of --max-load, which a large vocabulary reaches with fewer streams.
          averageValue: 400m
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
