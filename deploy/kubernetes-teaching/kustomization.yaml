# The same service, with teaching. Create lipdrift-tls as for ../kubernetes, and then:
#   kubectl create secret generic lipdrift-tokens --from-file=tokens
#   kubectl apply -k deploy/kubernetes-teaching
# The volume's root must belong to user 10001: see volume.yaml.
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
      - LIPDRIFT_TOKEN_FILE=/tokens/tokens
