# The recorder in a pod, watching its own cluster on its service account. See docs/recorder.md.
# Poolwatch publishes no image: build one as that page says, and put its name below.
apiVersion: v1
kind: Namespace
metadata:
  name: poolwatch
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: poolwatch, namespace: poolwatch }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: poolwatch }
rules:
  - { apiGroups: [''], resources: [nodes, pods], verbs: [list, watch] }
  # When a node was asked for, and why one waits or cannot be drained.
  - { apiGroups: [''], resources: [events], verbs: [list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list] }
  # Only for Karpenter's pools.
  - { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get, list] }
  - { apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: poolwatch }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolwatch }
subjects: [{ kind: ServiceAccount, name: poolwatch, namespace: poolwatch }]
---
# A look-back measures each kubelet's clock by its Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: poolwatch, namespace: kube-node-lease }
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: poolwatch, namespace: kube-node-lease }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: poolwatch }
subjects: [{ kind: ServiceAccount, name: poolwatch, namespace: poolwatch }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: journal, namespace: poolwatch }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 5Gi } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: poolwatch, namespace: poolwatch }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector: { matchLabels: { app: poolwatch } }
  template:
    metadata:
      labels: { app: poolwatch }
      annotations: { prometheus.io/scrape: 'true', prometheus.io/port: '9464' }
    spec:
      serviceAccountName: poolwatch
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        # Or else each start walks the whole journal, and opens its files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: recorder
          image: poolwatch:local
          args: [record, 'kube:in-cluster', --listen, '0.0.0.0:9464']
          env: [{ name: POOLWATCH_HOME, value: /journal }]
          ports: [{ name: metrics, containerPort: 9464 }]
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: journal, mountPath: /journal }]
      volumes: [{ name: journal, persistentVolumeClaim: { claimName: journal } }]
