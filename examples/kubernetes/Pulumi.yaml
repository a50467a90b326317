name: hello
runtime: yaml
description: A web server with a page of its own, in the namespace of the current context
plumb:
  providers: [kubernetes]

config:
  greeting:
    default: Hello from plumb

variables:
  labels:
    app: hello

resources:
  access:
    type: kubernetes:yaml/v2:ConfigFile
    properties:
      file: access.yaml

  # It has no name, so a new greeting makes a new ConfigMap, and that rolls the pods.
  page:
    type: kubernetes:core/v1:ConfigMap
    properties:
      data:
        index.html: ${greeting}

  server:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata:
        name: hello
      spec:
        selector:
          matchLabels: ${labels}
        template:
          metadata:
            labels: ${labels}
          spec:
            serviceAccountName: hello
            containers:
              - name: nginx
                image: nginx:1.29
                ports:
                  - containerPort: 80
                resources:
                  requests: {cpu: 0.1, memory: 32Mi}
                volumeMounts:
                  - {name: page, mountPath: /usr/share/nginx/html}
            volumes:
              - name: page
                configMap:
                  name: ${page.metadata.name}
    options:
      dependsOn:
        - ${access}

  service:
    type: kubernetes:core/v1:Service
    properties:
      metadata:
        name: hello
      spec:
        selector: ${labels}
        ports:
          - port: 80

outputs:
  address: ${service.spec.clusterIP}
