module example.com/plumb/charts

go 1.25.11

require github.com/google/go-containerregistry v0.21.4

require golang.org/x/crypto v0.49.0
