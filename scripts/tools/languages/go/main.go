// Building this fills Go's caches with what the tests' programs import.
package main

import (
	_ "github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		ctx.Export("name", pulumi.String(config.Get(ctx, "name")))
		return nil
	})
}
