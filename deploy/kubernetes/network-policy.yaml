apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lipdrift
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: lipdrift
  # No rule allows egress: the server opens no connection. The node's probes need no rule.
  policyTypes: [Ingress, Egress]
  ingress:
    # Pods of this namespace that carry the label lipdrift-client. It is matched by an expression,
    # since kustomize would add the server's own label to `matchLabels`.
    - from:
        - podSelector:
            matchExpressions:
              - {key: lipdrift-client, operator: Exists}
      ports:
        - port: grpc
    # Name the namespace in which your Prometheus runs.
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: metrics
