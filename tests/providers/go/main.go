// A test provider on Pulumi's Go library. Its "cloud" is the folder that TEST_CLOUD names:
//
//	objects/<id>.json  the things that exist
//	calls.jsonl        every request, as it arrived
//	behaviour.json     how to misbehave; see behaviour
package main

import (
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

const version = "1.2.0"

//go:embed schema.json
var schema string

type cloud struct {
	rpc.UnimplementedResourceProviderServer
	host      *provider.HostClient
	region    string
	parameter string // The package that Parameterize made of this plugin.
	cancelled chan struct{}
	cancel    sync.Once
}

func main() {
	err := provider.Main("gocloud", func(host *provider.HostClient) (rpc.ResourceProviderServer, error) {
		return &cloud{host: host, cancelled: make(chan struct{})}, nil
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (c *cloud) Handshake(_ context.Context, req *rpc.ProviderHandshakeRequest) (*rpc.ProviderHandshakeResponse, error) {
	b, err := c.receive("Handshake", "", req)
	return &rpc.ProviderHandshakeResponse{
		AcceptSecrets:   b.has("secrets"),
		AcceptResources: b.has("resources"),
		AcceptOutputs:   b.has("outputs"),
	}, err
}

func (c *cloud) Attach(_ context.Context, req *rpc.PluginAttach) (*emptypb.Empty, error) {
	_, err := c.receive("Attach", "", req)
	if err == nil {
		c.host, err = provider.NewHostClient(req.Address)
	}
	return &emptypb.Empty{}, err
}

func (c *cloud) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: version}, nil
}

func (c *cloud) Cancel(_ context.Context, req *emptypb.Empty) (*emptypb.Empty, error) {
	_, err := c.receive("Cancel", "", req)
	c.cancel.Do(func() { close(c.cancelled) })
	return req, err
}

// Parameterize takes one argument: a package name, under which it offers the same types.
func (c *cloud) Parameterize(_ context.Context, req *rpc.ParameterizeRequest) (*rpc.ParameterizeResponse, error) {
	_, err := c.receive("Parameterize", "", req)
	if value := req.GetValue(); value != nil {
		c.parameter = string(value.Value)
	} else if args := req.GetArgs().GetArgs(); len(args) == 1 {
		c.parameter = args[0]
	} else {
		return nil, fmt.Errorf("expected one parameter, got %d", len(args))
	}
	return &rpc.ParameterizeResponse{Name: c.parameter, Version: "7.0.0"}, err
}

func (c *cloud) GetSchema(_ context.Context, req *rpc.GetSchemaRequest) (*rpc.GetSchemaResponse, error) {
	b, err := c.receive("GetSchema", "", req)
	if b.fault == "garbage" {
		return &rpc.GetSchemaResponse{Schema: "<html>"}, nil
	}
	if err != nil || req.SubpackageName == "" {
		return &rpc.GetSchemaResponse{Schema: schema}, err
	}
	var document map[string]any
	must(json.Unmarshal([]byte(strings.ReplaceAll(schema, "gocloud", c.parameter)), &document))
	document["version"] = req.SubpackageVersion
	document["parameterization"] = map[string]any{
		"baseProvider": map[string]any{"name": "gocloud", "version": version},
		"parameter":    base64.StdEncoding.EncodeToString([]byte(c.parameter)),
	}
	text, err := json.Marshal(document)
	return &rpc.GetSchemaResponse{Schema: string(text)}, err
}

func (c *cloud) CheckConfig(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	_, err := c.receive("CheckConfig", req.Name, req)
	reply := &rpc.CheckResponse{Inputs: req.News}
	if req.News.Fields["region"].GetStringValue() == "atlantis" {
		reply.Failures = []*rpc.CheckFailure{{Property: "region", Reason: "it has sunk"}}
	}
	return reply, err
}

// DiffConfig replaces the provider when its region changes.
func (c *cloud) DiffConfig(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	_, err := c.receive("DiffConfig", req.Name, req)
	if !decode(req.Olds)["region"].DeepEquals(decode(req.News)["region"]) {
		keys := []string{"region"}
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Diffs: keys, Replaces: keys}, err
	}
	return &rpc.DiffResponse{}, err
}

func (c *cloud) Configure(_ context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	b, err := c.receive("Configure", req.GetName(), req)
	if b.fault == "missing keys" {
		return nil, rpcerror.WithDetails(rpcerror.New(codes.InvalidArgument, "incomplete"), &rpc.ConfigureErrorMissingKeys{
			MissingKeys: []*rpc.ConfigureErrorMissingKeys_MissingKey{{Name: "gocloud:token", Description: "who you are"}},
		})
	}
	c.region = "north"
	if region := decodePlain(req.Args)["region"]; region.IsString() {
		c.region = region.StringValue()
	} else if region := os.Getenv("GOCLOUD_REGION"); region != "" {
		c.region = region
	}
	return &rpc.ConfigureResponse{
		AcceptSecrets:   b.has("secrets"),
		AcceptResources: b.has("resources"),
		AcceptOutputs:   b.has("outputs"),
		SupportsPreview: b.has("preview"),
	}, err
}

// Invoke serves the function echo.
func (c *cloud) Invoke(_ context.Context, req *rpc.InvokeRequest) (*rpc.InvokeResponse, error) {
	_, err := c.receive("Invoke", "", req)
	text := req.Args.Fields["text"]
	if text.GetStringValue() == "silence" {
		return &rpc.InvokeResponse{Failures: []*rpc.CheckFailure{{Property: "text", Reason: "it cannot be echoed"}}}, err
	}
	fields := map[string]*structpb.Value{"echo": text, "region": structpb.NewStringValue(c.region)}
	return &rpc.InvokeResponse{Return: &structpb.Struct{Fields: fields}}, err
}
