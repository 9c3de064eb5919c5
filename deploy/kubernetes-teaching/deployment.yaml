apiVersion: apps/v1
kind: Deployment
metadata:
  name: lipdrift
spec:
  template:
    spec:
      securityContext:
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: lipdrift
          resources:
            # The worker trains on a second core. Under a CPU limit it would throttle the streams.
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: people, mountPath: /people}
            - {name: tokens, mountPath: /tokens, readOnly: true}
      volumes:
        - name: people
          persistentVolumeClaim: {claimName: lipdrift-people}
        - name: tokens
          secret: {secretName: lipdrift-tokens}
