apiVersion: v1
kind: Service
metadata:
  name: lipdrift
spec:
  # Headless: the name resolves to every ready replica, and clients spread their streams over
  # them. A cluster address would pin all of a client's streams to one replica.
  clusterIP: None
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: metrics, port: 9464, targetPort: metrics}
