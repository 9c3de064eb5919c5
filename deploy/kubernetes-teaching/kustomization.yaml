# The same service, with teaching:
#   kubectl create secret generic lipdrift-tokens --from-file=tokens
#   kubectl apply -k deploy/kubernetes-teaching
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
  - volume.yaml
patches:
  - path: deployment.yaml
configMapGenerator:
  - name: lipdrift
    behavior: merge
    literals:
      - LIPDRIFT_TEACH=/people
      # Without tokens, every pod of the cluster could read and erase everybody's takes.
      - LIPDRIFT_TOKEN_FILE=/tokens/tokens
