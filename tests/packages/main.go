package main

import (
	"example.com/pulumi-host/sdk/go/host"
	"example.com/pulumi-kit/sdk/go/kit"
	"example.com/pulumi-kit/sdk/go/kit/config"
	"example.com/pulumi-kit/sdk/go/kit/net/edge"
	"github.com/pulumi/pulumi-terraform-provider/sdks/go/random/v3/random"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		provider := must(kit.NewProvider(ctx, "explicit", &kit.ProviderArgs{
			Region:     pulumi.String("south"),
			RetryLimit: pulumi.Int(3),
		}))
		suffix := must(random.NewInteger(ctx, "suffix", &random.IntegerArgs{
			Min: pulumi.Float64(7),
			Max: pulumi.Float64(7),
		}))
		port := suffix.Result.ApplyT(func(v float64) int { return int(v) }).(pulumi.IntOutput)
		part := must(kit.NewPart(ctx, "part", &kit.PartArgs{
			PartName: pulumi.String("bolt"),
			Size:     kit.SizeLarge,
			ApiKey:   pulumi.String("quince-88"),
			MainRule: &kit.RuleArgs{PortNumber: port},
			Rules: kit.RuleArray{
				kit.RuleArgs{PortNumber: pulumi.Int(443), Items: pulumi.ToStringArray([]string{"a"})},
			},
			Labels: pulumi.StringMap{"keep_this": pulumi.String("asIs")},
		}, pulumi.Provider(provider)))
		gateway := must(edge.NewGateway(ctx, "gateway", &edge.GatewayArgs{
			Part: part,
			Route: edge.RouteArgs{
				Rule:   kit.RuleArgs{PortNumber: pulumi.Int(1), AllowAll: pulumi.Bool(true)},
				Shades: kit.ColourArrayMap{"day": kit.ColourArray{kit.Colour_Sea_Green}},
			},
		}))
		must(host.NewFile(ctx, "note", &host.FileArgs{Path: pulumi.String("note.txt"), Content: part.PartName}))

		found := kit.LookupPartOutput(ctx, kit.LookupPartOutputArgs{
			PartName: part.PartName,
			MainRule: kit.RuleArgs{PortNumber: pulumi.Int(22)},
		})
		read := must(kit.GetPart(ctx, "read", pulumi.ID("id-1"), &kit.PartState{PartName: pulumi.String("old")}))
		ctx.Export("port", part.MainRule.PortNumber())
		ctx.Export("referred", gateway.Part.PartName())
		ctx.Export("unit", must(part.Weigh(ctx, &kit.PartWeighArgs{UnitName: pulumi.String("gram")})))
		ctx.Export("found", found.MainRule().PortNumber())
		ctx.Export("limit", pulumi.IntPtrFromPtr(must(kit.LookupPart(ctx, &kit.LookupPartArgs{PartName: "nut"})).Limit))
		ctx.Export("shouted", kit.ShoutOutput(ctx, kit.ShoutOutputArgs{Text: pulumi.String("hey")}))
		ctx.Export("read", read.PartName)
		ctx.Export("settings", pulumi.Array{pulumi.String(config.GetRegion(ctx)), pulumi.Int(config.GetRetryLimit(ctx))})
		return nil
	})
}
