# On the file server, run `chown 10001:10001` on the folder that backs this claim. A provisioner
# may do that instead, as EFS's does if its storage class has the parameters uid and gid.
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
