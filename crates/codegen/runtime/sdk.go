// Package internal holds what this SDK's resources and functions have in common.
package internal

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strconv"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// PackageRef names the package to the engine. It is empty unless the package is parameterized.
func PackageRef(ctx *pulumi.Context) (string, error) {
	if basePlugin == "" {
		return "", nil
	}
	return ctx.GetOrRegisterPackageRef(name+":"+version, func() (*pulumirpc.RegisterPackageRequest, error) {
		value, err := base64.StdEncoding.DecodeString(parameter)
		return &pulumirpc.RegisterPackageRequest{
			Name:             basePlugin,
			Version:          baseVersion,
			DownloadUrl:      downloadURL,
			Parameterization: &pulumirpc.Parameterization{Name: name, Version: version, Value: value},
		}, err
	})
}

// Options puts the package's version and download URL before the given options.
func Options[T any](given []T, added ...T) []T {
	var all []T
	if version != "" {
		all = append(all, any(pulumi.Version(version)).(T))
	}
	if downloadURL != "" {
		all = append(all, any(pulumi.PluginDownloadURL(downloadURL)).(T))
	}
	return append(append(all, given...), added...)
}

// Copy returns arguments that may be changed. Nil gives empty ones.
func Copy[T any](args *T) *T {
	var copied T
	if args != nil {
		copied = *args
	}
	return &copied
}

// Invoke calls a function and waits for its result.
func Invoke[T any](ctx *pulumi.Context, token string, args any, opts []pulumi.InvokeOption) (*T, error) {
	ref, err := PackageRef(ctx)
	if err != nil {
		return nil, err
	}
	var result T
	if err := ctx.InvokePackage(token, args, &result, ref, Options(opts)...); err != nil {
		return nil, err
	}
	return &result, nil
}

// InvokeSingle calls a function whose reply holds one value.
func InvokeSingle[T any](ctx *pulumi.Context, token string, args any, opts []pulumi.InvokeOption) (T, error) {
	reply, err := Invoke[map[string]T](ctx, token, args, opts)
	if err != nil {
		var none T
		return none, err
	}
	return Only(*reply), nil
}

// Only returns the one value of a reply.
func Only[T any](reply map[string]T) (value T) {
	for _, value = range reply {
		break
	}
	return value
}

// InvokeOutput calls a function once its arguments are known.
func InvokeOutput[T pulumi.Output](ctx *pulumi.Context, token string, args any, opts []pulumi.InvokeOption) T {
	var output T
	options := pulumi.InvokeOutputOptions{PackageRefF: PackageRef, InvokeOptions: Options(opts)}
	return ctx.InvokeOutput(token, args, output, options).(T)
}

// Call calls a method of a resource.
func Call[T pulumi.Output](ctx *pulumi.Context, token string, args pulumi.Input, self pulumi.Resource) (T, error) {
	var none T
	ref, err := PackageRef(ctx)
	if err != nil {
		return none, err
	}
	output, err := ctx.CallPackage(token, args, none, self, ref, Options[pulumi.InvokeOption](nil)...)
	if err != nil {
		return none, err
	}
	return output.(T), nil
}

// parse reads text into target, which points at a value of any type.
func parse(text string, target any) bool {
	value := reflect.ValueOf(target).Elem()
	switch value.Kind() {
	case reflect.String:
		value.SetString(text)
		return true
	case reflect.Bool:
		parsed, err := strconv.ParseBool(text)
		value.SetBool(parsed)
		return err == nil
	}
	return json.Unmarshal([]byte(text), target) == nil
}

// Default is the value of the first of the variables that is set, or else the one in fallback.
// A variable that does not hold a T counts as not set.
func Default[T any](fallback []T, variables ...string) (value T, found bool) {
	for _, variable := range variables {
		if text := os.Getenv(variable); text != "" && parse(text, &value) {
			return value, true
		}
	}
	if len(fallback) > 0 {
		return fallback[0], true
	}
	return value, false
}

// Setting reads a key of the package's configuration.
func Setting[T any](ctx *pulumi.Context, key string, fallback []T, variables ...string) (value T) {
	text, err := config.Try(ctx, name+":"+key)
	if err != nil {
		value, _ = Default(fallback, variables...)
	} else if !parse(text, &value) {
		_ = ctx.Log.Error(fmt.Sprintf("%s:%s does not hold a value of the right type", name, key), nil)
	}
	return value
}

// Classes lets the engine's references to resources become instances of their types.
type Classes map[string]func() pulumi.Resource

// Version implements pulumi.ResourceModule.
func (Classes) Version() semver.Version {
	parsed, _ := semver.ParseTolerant(version)
	return parsed
}

// Construct implements pulumi.ResourceModule.
func (classes Classes) Construct(ctx *pulumi.Context, name, token, urn string) (pulumi.Resource, error) {
	create, found := classes[token]
	if !found {
		return nil, fmt.Errorf("unknown resource type %s", token)
	}
	resource := create()
	return resource, ctx.RegisterResource(token, name, nil, resource, pulumi.URN_(urn))
}

// ConstructProvider implements pulumi.ResourcePackage.
func (classes Classes) ConstructProvider(ctx *pulumi.Context, name, token, urn string) (pulumi.ProviderResource, error) {
	resource, err := classes.Construct(ctx, name, token, urn)
	provider, _ := resource.(pulumi.ProviderResource)
	return provider, err
}

// Register makes the classes known for the modules of their tokens.
func (classes Classes) Register(modules ...string) {
	for _, module := range modules {
		pulumi.RegisterResourceModule(name, module, classes)
	}
	if _, found := classes["pulumi:providers:"+name]; found {
		pulumi.RegisterResourcePackage(name, classes)
	}
}
