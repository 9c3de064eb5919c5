# kubectl create secret tls lipdrift-tls --cert=server.crt --key=server.key
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - network-policy.yaml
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
      # The certificate must name the Service, as lipdrift.NAMESPACE.svc.
      - LIPDRIFT_TLS_CERTIFICATE=/tls/tls.crt
      - LIPDRIFT_TLS_KEY=/tls/tls.key
      - LIPDRIFT_MAX_STREAMS=200
      # Clients connect again this often, look the Service up, and so find new replicas.
      - LIPDRIFT_MAX_CONNECTION_AGE=120
      - LIPDRIFT_GRACE=20
