# Needs an adapter that offers `lipdrift_active_streams` through the custom metrics API.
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
  maxReplicas: 120
  metrics:
    - type: Pods
      pods:
        metric:
          name: lipdrift_active_streams
        target:
          type: AverageValue
          # Half of LIPDRIFT_MAX_STREAMS, so that one of two replicas can take all the streams.
          averageValue: "100"
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
