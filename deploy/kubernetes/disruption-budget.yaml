apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lipdrift
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: lipdrift
