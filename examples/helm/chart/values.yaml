replicaCount: 1
image: nginx
greeting: Hello
password: change me
