apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: lipdrift-people
spec:
  # Every replica mounts it, and its file locks must hold among them, as those of NFSv4 do.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 50Gi
