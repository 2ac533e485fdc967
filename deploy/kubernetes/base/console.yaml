apiVersion: v1
kind: Service
metadata:
  name: rumorwatch-console
  labels: &name { app.kubernetes.io/name: rumorwatch-console }
spec:
  selector: *name
  ports: [{ name: http, port: 8470 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: rumorwatch-console }
spec:
  serviceName: rumorwatch-console
  selector:
    matchLabels: &pod { app.kubernetes.io/name: rumorwatch-console }
  template:
    metadata: { labels: *pod }
    spec:
      containers:
        - name: rumorwatch
          image: rumorwatch
          args: [console, --port, "8470"]
          ports: [{ name: http, containerPort: 8470 }]
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          volumeMounts: [{ name: state, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 20Gi } }
