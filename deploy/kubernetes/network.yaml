# Whoever reaches Ray with its token can run commands. Only our pods need Ray or MLflow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: ray}
spec:
  podSelector:
    matchLabels: {ray.io/cluster: ray}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {matchLabels: {ray.io/cluster: ray}}}]
    - from: [{podSelector: {matchLabels: {app: api}}}]
      ports: [{port: 8265}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: mlflow}
spec:
  podSelector:
    matchLabels: {app: mlflow}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app: api}}
        - podSelector: {matchLabels: {ray.io/cluster: ray}}
      ports: [{port: 5000}]
