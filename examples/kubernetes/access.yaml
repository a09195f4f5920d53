apiVersion: v1
kind: Namespace
metadata:
  name: ansible
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ansible-controllers
  namespace: ansible
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, delete]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ansible-controllers
  namespace: ansible
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: ansible-controllers }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: User, name: terraform }
