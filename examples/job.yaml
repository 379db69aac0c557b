# Adopts the objects in the ConfigMap "web-manifests" into release "web" in namespace "shop", as a Job in "ops".
#
#   helm template web ./chart -n shop > web.yaml
#   kubectl create configmap web-manifests -n ops --from-file=web.yaml
#   kubectl apply -f examples/job.yaml
#
# If the render holds Secrets, keep it in a Secret instead and mount that.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: adopter
  namespace: ops
---
# For your own chart, replace this Role and its binding with the output of
#   kubectl adopt rbac web -n shop -f web.yaml --service-account ops:adopter
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubectl-adopt:shop:web
  namespace: shop
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [settings]
    verbs: [get, patch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [web]
    verbs: [get, patch]
  # These store the objects as they are found, in the release's first revision. To list Secrets is to read them all.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kubectl-adopt.as-found.web, sh.helm.release.v1.web.v1]
    verbs: [get, update, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kubectl-adopt:shop:web
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kubectl-adopt:shop:web
subjects:
  - kind: ServiceAccount
    name: adopter
    namespace: ops
---
apiVersion: batch/v1
kind: Job
metadata:
  name: adopt-web
  namespace: ops
spec:
  # A rerun finishes what a failed run began. Bad input (2) and a refusal (3) need a person.
  backoffLimit: 2
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: { operator: In, values: [2, 3] }
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      serviceAccountName: adopter
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: adopt
          # Build it from examples/Dockerfile, and push it where your cluster can pull it.
          image: kubectl-adopt:local
          args: [apply, web, --namespace=shop, --filename=/manifests, --reason=Moving web to Helm]
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: manifests, mountPath: /manifests, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: manifests
          configMap: { name: web-manifests }
        - name: tmp
          emptyDir: {}
