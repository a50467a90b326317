// A settings file with a generated password.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

// `host` is built into plumb. `plumb package add` generates types for any other provider.
type hostPassword struct {
	pulumi.CustomResourceState
	Result pulumi.StringOutput `pulumi:"result"`
}

type hostFile struct {
	pulumi.CustomResourceState
	Path pulumi.StringOutput `pulumi:"path"`
}

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		greeting := config.Require(ctx, "greeting")

		// Generated once, and kept encrypted in the state.
		var password hostPassword
		inputs := pulumi.Map{"length": pulumi.Int(24)}
		if err := ctx.RegisterResource("host:index:Password", "password", inputs, &password); err != nil {
			return err
		}

		var settings hostFile
		inputs = pulumi.Map{
			"path":    pulumi.String(ctx.Stack() + ".env"),
			"content": pulumi.Sprintf("GREETING=%s\nPASSWORD=%s\n", greeting, password.Result),
		}
		if err := ctx.RegisterResource("host:index:File", "settings", inputs, &settings); err != nil {
			return err
		}

		ctx.Export("path", settings.Path)
		ctx.Export("password", password.Result)
		return nil
	})
}
