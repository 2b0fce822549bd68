# Generated; to renew it: go test ./internal/kube/manifest -update
apiVersion: v1
kind: ConfigMap
metadata:
  name: wirecost
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
data:
  spec.json: |
    {
     "name": "wirecost",
     "image": "localhost/wirecost:1",
     "drivers": 1,
     "replicas": 1,
     "server": {
      "cpu": "400m",
      "memory": "512Mi"
     },
     "driver": {
      "cpu": "1",
      "memory": "1Gi"
     },
     "command": [
      "bench",
      "kube",
      "render",
      "--image",
      "localhost/wirecost:1"
     ],
     "keep": false,
     "plan": {
      "name": "quick",
      "description": "The three protocols on a short and a long job, in all four modes",
      "rounds": 6,
      "schedule": "interleaved",
      "cooldown_ns": 0,
      "seed": 1,
      "timeout_ns": 30000000000,
      "max_wait_ns": 5000000000,
      "arms": [
       {
        "name": "http",
        "protocol": "http",
        "client": "wire",
        "tls": "off",
        "http": "1.1",
        "auth": "none"
       },
       {
        "name": "control",
        "protocol": "http",
        "control": true,
        "client": "wire",
        "tls": "off",
        "http": "1.1",
        "auth": "none"
       },
       {
        "name": "mcp",
        "protocol": "mcp",
        "options": {
         "output": "structured",
         "response": "sse",
         "session": "stateless",
         "tasks": "tools",
         "transport": "http",
         "version": "2026-07-28"
        },
        "client": "wire",
        "setup": "quickstart",
        "tls": "off",
        "http": "1.1",
        "auth": "none"
       },
       {
        "name": "a2a",
        "protocol": "a2a",
        "options": {
         "backend": "local",
         "binding": "jsonrpc",
         "follow": "no",
         "part": "text",
         "profile": "default",
         "progress": "status",
         "reply": "task",
         "store": "sdk",
         "version": "1.0"
        },
        "client": "wire",
        "setup": "quickstart",
        "tls": "off",
        "http": "1.1",
        "auth": "none"
       }
      ],
      "conditions": [
       {
        "scenario": "short",
        "mode": "blocking",
        "rate": 100,
        "concurrency": 16,
        "connection": "reuse",
        "payload": 11,
        "default_concurrency": 16,
        "work_ns": 0,
        "jitter_ns": 0,
        "steps": 0,
        "poll_ns": 0,
        "duration_ns": 2000000000,
        "warmup_ns": 333000000,
        "settle": true,
        "group": 4
       },
       {
        "scenario": "short",
        "mode": "blocking",
        "rate": 100,
        "concurrency": 16,
        "connection": "close",
        "payload": 11,
        "default_concurrency": 16,
        "work_ns": 0,
        "jitter_ns": 0,
        "steps": 0,
        "poll_ns": 0,
        "duration_ns": 2000000000,
        "warmup_ns": 333000000,
        "settle": true,
        "group": 4
       },
       {
        "scenario": "long",
        "mode": "blocking",
        "rate": 40,
        "concurrency": 26,
        "connection": "reuse",
        "payload": 11,
        "default_concurrency": 26,
        "work_ns": 225000000,
        "jitter_ns": 50000000,
        "steps": 0,
        "poll_ns": 0,
        "duration_ns": 475000000,
        "warmup_ns": 79000000,
        "settle": true,
        "group": 4
       },
       {
        "scenario": "long",
        "mode": "polling",
        "rate": 40,
        "concurrency": 30,
        "connection": "reuse",
        "payload": 11,
        "default_concurrency": 30,
        "work_ns": 225000000,
        "jitter_ns": 50000000,
        "steps": 0,
        "poll_ns": 50000000,
        "duration_ns": 475000000,
        "warmup_ns": 79000000,
        "settle": true,
        "group": 4
       },
       {
        "scenario": "long",
        "mode": "streaming",
        "rate": 40,
        "concurrency": 26,
        "connection": "reuse",
        "payload": 11,
        "default_concurrency": 26,
        "work_ns": 225000000,
        "jitter_ns": 50000000,
        "steps": 0,
        "poll_ns": 0,
        "duration_ns": 475000000,
        "warmup_ns": 79000000,
        "settle": true,
        "group": 4
       },
       {
        "scenario": "long",
        "mode": "push",
        "rate": 40,
        "concurrency": 26,
        "connection": "reuse",
        "payload": 11,
        "default_concurrency": 26,
        "work_ns": 225000000,
        "jitter_ns": 50000000,
        "steps": 0,
        "poll_ns": 0,
        "duration_ns": 475000000,
        "warmup_ns": 79000000,
        "settle": true,
        "group": 4
       }
      ]
     }
    }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wirecost-token
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
---
apiVersion: v1
kind: Secret
metadata:
  name: wirecost-token
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
  annotations:
    kubernetes.io/service-account.name: wirecost-token
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-arm0
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: server
    wirecost/run: wirecost
    wirecost/service: wirecost-arm0
  ports:
  - port: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-arm0-pods
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: server
    wirecost/run: wirecost
    wirecost/service: wirecost-arm0
  ports:
  - port: 8081
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wirecost-arm0
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: wirecost
      wirecost/role: server
      wirecost/run: wirecost
      wirecost/service: wirecost-arm0
  template:
    metadata:
      labels:
        app.kubernetes.io/managed-by: wirecost
        wirecost/role: server
        wirecost/run: wirecost
        wirecost/service: wirecost-arm0
    spec:
      terminationGracePeriodSeconds: 3
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: "linux"
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                app.kubernetes.io/managed-by: wirecost
                wirecost/role: server
                wirecost/run: wirecost
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: server
        image: "localhost/wirecost:1"
        command:
        - "/bench"
        - "kube"
        - "agent"
        env:
        - name: "WIRECOST_TOKEN"
          valueFrom:
            secretKeyRef:
              name: wirecost-token
              key: token
        - name: "WIRECOST_NODE"
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        readinessProbe:
          tcpSocket:
            port: 8081
          periodSeconds: 2
          failureThreshold: 30
        resources:
          requests:
            cpu: 400m
            memory: 512Mi
          limits:
            cpu: 400m
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: scratch
          mountPath: /tmp
      volumes:
      - name: scratch
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-arm1
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: server
    wirecost/run: wirecost
    wirecost/service: wirecost-arm1
  ports:
  - port: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-arm1-pods
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: server
    wirecost/run: wirecost
    wirecost/service: wirecost-arm1
  ports:
  - port: 8081
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wirecost-arm1
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: wirecost
      wirecost/role: server
      wirecost/run: wirecost
      wirecost/service: wirecost-arm1
  template:
    metadata:
      labels:
        app.kubernetes.io/managed-by: wirecost
        wirecost/role: server
        wirecost/run: wirecost
        wirecost/service: wirecost-arm1
    spec:
      terminationGracePeriodSeconds: 3
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: "linux"
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                app.kubernetes.io/managed-by: wirecost
                wirecost/role: server
                wirecost/run: wirecost
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: server
        image: "localhost/wirecost:1"
        command:
        - "/bench"
        - "kube"
        - "agent"
        env:
        - name: "WIRECOST_TOKEN"
          valueFrom:
            secretKeyRef:
              name: wirecost-token
              key: token
        - name: "WIRECOST_NODE"
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        readinessProbe:
          tcpSocket:
            port: 8081
          periodSeconds: 2
          failureThreshold: 30
        resources:
          requests:
            cpu: 400m
            memory: 512Mi
          limits:
            cpu: 400m
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: scratch
          mountPath: /tmp
      volumes:
      - name: scratch
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-arm2
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: server
    wirecost/run: wirecost
    wirecost/service: wirecost-arm2
  ports:
  - port: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-arm2-pods
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: server
    wirecost/run: wirecost
    wirecost/service: wirecost-arm2
  ports:
  - port: 8081
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wirecost-arm2
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: wirecost
      wirecost/role: server
      wirecost/run: wirecost
      wirecost/service: wirecost-arm2
  template:
    metadata:
      labels:
        app.kubernetes.io/managed-by: wirecost
        wirecost/role: server
        wirecost/run: wirecost
        wirecost/service: wirecost-arm2
    spec:
      terminationGracePeriodSeconds: 3
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: "linux"
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                app.kubernetes.io/managed-by: wirecost
                wirecost/role: server
                wirecost/run: wirecost
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: server
        image: "localhost/wirecost:1"
        command:
        - "/bench"
        - "kube"
        - "agent"
        env:
        - name: "WIRECOST_TOKEN"
          valueFrom:
            secretKeyRef:
              name: wirecost-token
              key: token
        - name: "WIRECOST_NODE"
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        readinessProbe:
          tcpSocket:
            port: 8081
          periodSeconds: 2
          failureThreshold: 30
        resources:
          requests:
            cpu: 400m
            memory: 512Mi
          limits:
            cpu: 400m
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: scratch
          mountPath: /tmp
      volumes:
      - name: scratch
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-arm3
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: server
    wirecost/run: wirecost
    wirecost/service: wirecost-arm3
  ports:
  - port: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-arm3-pods
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: server
    wirecost/run: wirecost
    wirecost/service: wirecost-arm3
  ports:
  - port: 8081
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wirecost-arm3
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: wirecost
      wirecost/role: server
      wirecost/run: wirecost
      wirecost/service: wirecost-arm3
  template:
    metadata:
      labels:
        app.kubernetes.io/managed-by: wirecost
        wirecost/role: server
        wirecost/run: wirecost
        wirecost/service: wirecost-arm3
    spec:
      terminationGracePeriodSeconds: 3
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: "linux"
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                app.kubernetes.io/managed-by: wirecost
                wirecost/role: server
                wirecost/run: wirecost
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: server
        image: "localhost/wirecost:1"
        command:
        - "/bench"
        - "kube"
        - "agent"
        env:
        - name: "WIRECOST_TOKEN"
          valueFrom:
            secretKeyRef:
              name: wirecost-token
              key: token
        - name: "WIRECOST_NODE"
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        readinessProbe:
          tcpSocket:
            port: 8081
          periodSeconds: 2
          failureThreshold: 30
        resources:
          requests:
            cpu: 400m
            memory: 512Mi
          limits:
            cpu: 400m
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: scratch
          mountPath: /tmp
      volumes:
      - name: scratch
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: wirecost-driver
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/managed-by: wirecost
    wirecost/role: driver
    wirecost/run: wirecost
  ports:
  - port: 8081
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wirecost-driver
  labels:
    app.kubernetes.io/managed-by: wirecost
    wirecost/run: wirecost
spec:
  completionMode: Indexed
  completions: 1
  parallelism: 1
  backoffLimitPerIndex: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/managed-by: wirecost
        wirecost/role: driver
        wirecost/run: wirecost
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      restartPolicy: Never
      subdomain: wirecost-driver
      terminationGracePeriodSeconds: 3
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: "linux"
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/os
            labelSelector:
              matchLabels:
                app.kubernetes.io/managed-by: wirecost
                wirecost/role: server
                wirecost/run: wirecost
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                app.kubernetes.io/managed-by: wirecost
                wirecost/role: server
                wirecost/run: wirecost
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/managed-by: wirecost
                  wirecost/role: driver
                  wirecost/run: wirecost
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: driver
        image: "localhost/wirecost:1"
        command:
        - "/bench"
        - "kube"
        - "drive"
        env:
        - name: "WIRECOST_TOKEN"
          valueFrom:
            secretKeyRef:
              name: wirecost-token
              key: token
        - name: "WIRECOST_NODE"
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: "WIRECOST_POD_IP"
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        readinessProbe:
          tcpSocket:
            port: 8081
          periodSeconds: 2
          failureThreshold: 30
        resources:
          requests:
            cpu: "1"
            memory: 1Gi
          limits:
            cpu: "1"
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        - name: spec
          mountPath: /etc/wirecost/spec
      volumes:
      - name: scratch
        emptyDir: {}
      - name: spec
        configMap:
          name: "wirecost"
