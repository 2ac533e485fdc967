apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, notify.yaml, console.yaml]
images:
  - { name: rumorwatch, newName: rumorwatch, newTag: 0.2.0 }
configMapGenerator:
  - name: rumorwatch
    literals:
      - RUMORWATCH_BROKER=kafka:9092
      - RUMORWATCH_ALERTMANAGER=http://alertmanager:9093
      - RUMORWATCH_CONSOLE_URL=http://127.0.0.1:8470
      - RUMORWATCH_HOST=0.0.0.0
patches:
  - path: pod.yaml
    target: { kind: Deployment|StatefulSet }
  # The console's /health fails while no worker answers, which is when its page must say so.
  - target: { kind: StatefulSet, name: rumorwatch-console }
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/readinessProbe
        value: { tcpSocket: { port: http } }
