apiVersion: apps/v1
kind: Deployment
metadata:
  name: lipdrift
spec:
  template:
    spec:
      # The volume's root must belong to this user. `fsGroup` cannot see to that on a shared volume,
      # and where it does apply, it opens every person's files to the group.
      securityContext:
        runAsUser: 10001
        runAsGroup: 10001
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
