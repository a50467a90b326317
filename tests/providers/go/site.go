package main

import (
	"context"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// site is a component with one thing in it, and the method greet.
type site struct {
	pulumi.ResourceState
	Address pulumi.StringOutput `pulumi:"address"`
}

type thing struct {
	pulumi.CustomResourceState
	Address pulumi.StringOutput `pulumi:"address"`
}

func (c *cloud) Construct(ctx context.Context, req *rpc.ConstructRequest) (*rpc.ConstructResponse, error) {
	if _, err := c.receive("Construct", req.Name, req); err != nil {
		return nil, err
	}
	return provider.Construct(ctx, req, c.host.EngineConn(), constructSite)
}

func constructSite(
	ctx *pulumi.Context, token, name string, inputs provider.ConstructInputs, options pulumi.ResourceOption,
) (*provider.ConstructResult, error) {
	args, err := inputs.Map()
	if err != nil {
		return nil, err
	}
	component, page := &site{}, &thing{}
	if err := ctx.RegisterComponentResource(token, name, component, options); err != nil {
		return nil, err
	}
	properties := pulumi.Map{"name": pulumi.String(name + "-page"), "value": args["content"]}
	if err := ctx.RegisterResource("gocloud:index:Thing", name+"-page", properties, page, pulumi.Parent(component)); err != nil {
		return nil, err
	}
	component.Address = page.Address
	if err := ctx.RegisterResourceOutputs(component, pulumi.Map{"address": page.Address}); err != nil {
		return nil, err
	}
	return provider.NewConstructResult(component)
}

func (c *cloud) Call(ctx context.Context, req *rpc.CallRequest) (*rpc.CallResponse, error) {
	if _, err := c.receive("Call", "", req); err != nil {
		return nil, err
	}
	return provider.Call(ctx, req, c.host.EngineConn(), greet)
}

// greet has the engine turn the reference in `__self__` back into the site and its outputs.
func greet(ctx *pulumi.Context, _ string, args provider.CallArgs) (*provider.CallResult, error) {
	var given struct {
		Visitor pulumi.StringInput `pulumi:"visitor"`
	}
	self, err := args.CopyTo(&given)
	if err != nil {
		return nil, err
	}
	greeting := pulumi.Sprintf("welcome to %s, %s", self.(*site).Address, given.Visitor)
	return &provider.CallResult{Return: pulumi.Map{"greeting": greeting}}, nil
}

type module struct{}

func (module) Version() semver.Version {
	return semver.MustParse(version)
}

func (module) Construct(ctx *pulumi.Context, name, token, urn string) (pulumi.Resource, error) {
	var found pulumi.Resource = &thing{}
	if token == "gocloud:index:Site" {
		found = &site{}
	}
	return found, ctx.RegisterResource(token, name, nil, found, pulumi.URN_(urn))
}

func init() {
	pulumi.RegisterResourceModule("gocloud", "index", module{})
}
