# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
labels:
  - pairs:
      app.kubernetes.io/name: lipdrift
    includeSelectors: true
images:
  # Add `newName` with the place to which you pushed the image.
  - name: lipdrift
    newTag: 0.1.0
configMapGenerator:
  - name: lipdrift
    literals:
      - LIPDRIFT_MAX_STREAMS=200
      # Clients connect again this often, look the Service up, and so find new replicas.
      - LIPDRIFT_MAX_CONNECTION_AGE=120
      - LIPDRIFT_GRACE=20
