// A Pulumi provider for the jobs service, as naive as many real ones: Diff reports every
// difference between the outputs and the new inputs, and nothing heeds ignoreChanges.
package main

import (
	"context"
	_ "embed"
	"maps"

	"example.com/plumb/pulumi-resource-gocloud/jobs"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

//go:embed schema.json
var schema string

type acme struct {
	rpc.UnimplementedResourceProviderServer
}

func main() {
	jobs.Must(provider.Main("acme", func(*provider.HostClient) (rpc.ResourceProviderServer, error) {
		return acme{}, nil
	}))
}

func (acme) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: "1.0.0"}, nil
}

func (acme) GetSchema(context.Context, *rpc.GetSchemaRequest) (*rpc.GetSchemaResponse, error) {
	return &rpc.GetSchemaResponse{Schema: schema}, nil
}

func (acme) GetMapping(_ context.Context, req *rpc.GetMappingRequest) (*rpc.GetMappingResponse, error) {
	if req.Key != "plumb/drift" {
		return &rpc.GetMappingResponse{}, nil
	}
	return &rpc.GetMappingResponse{Provider: "acme", Data: jobs.Current().Rules}, nil
}

func (acme) Configure(context.Context, *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	return &rpc.ConfigureResponse{}, nil
}

func (acme) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	reply := &rpc.CheckResponse{Inputs: req.News}
	for _, key := range jobs.Current().Refuses {
		if req.News.Fields[key] != nil {
			reply.Failures = append(reply.Failures, &rpc.CheckFailure{Property: key, Reason: "it is reserved"})
		}
	}
	return reply, nil
}

// Diff names every leaf that differs. By habit it compares the old "inputs" instead, names only
// top-level "keys", or names "nothing". A new name or zone means a replacement.
func (acme) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	habits, old := jobs.Current(), decode(req.Olds)
	if habits.Diff == "inputs" {
		old = decode(req.OldInputs)
	}
	delete(old, "address")
	reply := &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME}
	diff := old.Diff(decode(req.News))
	if diff == nil && !habits.Restless {
		reply.Changes = rpc.DiffResponse_DIFF_NONE
	}
	if diff == nil || habits.Diff == "nothing" {
		return reply, nil
	}
	for _, key := range diff.ChangedKeys() {
		reply.Diffs = append(reply.Diffs, string(key))
		if key == "name" || key == "zone" {
			reply.Replaces = append(reply.Replaces, string(key))
		}
	}
	reply.HasDetailedDiff, reply.DetailedDiff = habits.Diff != "keys", map[string]*rpc.PropertyDiff{}
	for path, change := range plugin.NewDetailedDiffFromObjectDiff(diff, false) {
		if path == "name" || path == "zone" {
			change = change.ToReplace()
		}
		reply.DetailedDiff[path] = &rpc.PropertyDiff{Kind: rpc.PropertyDiff_Kind(change.Kind)}
	}
	return reply, nil
}

func (acme) Create(_ context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	job := jobs.Put("Create", req.Properties.AsMap())
	return &rpc.CreateResponse{Id: job["name"].(string), Properties: encode(job)}, nil
}

func (acme) Read(_ context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	job, err := jobs.Get(req.Id)
	if job == nil {
		return &rpc.ReadResponse{}, err
	}
	inputs := maps.Clone(job)
	delete(inputs, "address")
	if jobs.Current().Diff == "inputs" && req.Inputs != nil {
		inputs = req.Inputs.AsMap()
	}
	return &rpc.ReadResponse{Id: req.Id, Properties: encode(job), Inputs: encode(inputs)}, nil
}

func (acme) Update(_ context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	return &rpc.UpdateResponse{Properties: encode(jobs.Put("Update", req.News.AsMap()))}, nil
}

func (acme) Delete(_ context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	jobs.Delete(req.Id)
	return &emptypb.Empty{}, nil
}

func decode(bag *structpb.Struct) resource.PropertyMap {
	properties, err := plugin.UnmarshalProperties(bag, plugin.MarshalOptions{KeepUnknowns: true})
	jobs.Must(err)
	return properties
}

func encode(job jobs.Job) *structpb.Struct {
	bag, err := structpb.NewStruct(job)
	jobs.Must(err)
	return bag
}
