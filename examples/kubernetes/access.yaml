apiVersion: v1
kind: ServiceAccount
metadata:
  name: hello
automountServiceAccountToken: false
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hello
spec:
  podSelector:
    matchLabels: {app: hello}
  ingress:
    - ports:
        - port: 80
