package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// Check gives a thing a random name unless it has one. The name is also its ID.
func (c *cloud) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	b, err := c.receive("Check", req.Name, req)
	if err != nil {
		return nil, err
	}
	options := keepAll
	options.RejectAssets = !b.has("assets")
	inputs, err := plugin.UnmarshalProperties(req.News, options)
	if err != nil {
		return nil, err
	}
	if size := inputs["size"]; size.IsNumber() && size.NumberValue() < 0 {
		return &rpc.CheckResponse{Failures: []*rpc.CheckFailure{{Property: "size", Reason: "it is negative"}}}, nil
	}
	if old := decode(req.Olds); !inputs.HasValue("name") && old.HasValue("name") {
		inputs["name"] = old["name"]
	} else if !inputs.HasValue("name") {
		name, err := resource.NewUniqueName(req.RandomSeed, req.Name+"-", 7, 0, nil)
		must(err)
		inputs["name"] = resource.NewProperty(name)
	}
	return &rpc.CheckResponse{Inputs: encode(inputs)}, nil
}

// Diff has one entry for each top-level property. A new name or zone means a replacement.
func (c *cloud) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	b, err := c.receive("Diff", req.Name, req)
	if err != nil || !b.has("diffs") {
		return &rpc.DiffResponse{}, err
	}
	old := decodePlain(req.Olds)
	if b.InputDiff {
		old = decodePlain(req.OldInputs)
	}
	delete(old, "address")
	reply := &rpc.DiffResponse{
		Changes:             rpc.DiffResponse_DIFF_NONE,
		HasDetailedDiff:     true,
		DetailedDiff:        map[string]*rpc.PropertyDiff{},
		DeleteBeforeReplace: b.DeleteBeforeReplace,
	}
	diff := old.DiffIncludeUnknowns(decodePlain(req.News))
	if diff == nil {
		return reply, nil
	}
	for _, key := range diff.ChangedKeys() {
		kind := rpc.PropertyDiff_UPDATE
		if diff.Added(key) {
			kind = rpc.PropertyDiff_ADD
		} else if diff.Deleted(key) {
			kind = rpc.PropertyDiff_DELETE
		}
		if key == "name" || key == "zone" {
			kind++ // Each kind is followed by its replacing variant.
		}
		reply.Changes = rpc.DiffResponse_DIFF_SOME
		reply.Diffs = append(reply.Diffs, string(key))
		reply.DetailedDiff[string(key)] = &rpc.PropertyDiff{Kind: kind, InputDiff: b.InputDiff}
	}
	return reply, nil
}

func (c *cloud) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	b, err := c.receive("Create", req.Name, req)
	if err != nil {
		return nil, err
	}
	if req.Preview && b.has("preview") {
		return &rpc.CreateResponse{Properties: c.outputs("", req.Properties)}, nil
	}
	id := decodePlain(req.Properties)["name"].StringValue()
	if load(id) != nil {
		return nil, fmt.Errorf("the thing %q already exists", id)
	}
	save(id, req.Properties)
	reply := &rpc.CreateResponse{Id: id, Properties: c.outputs(id, req.Properties)}
	switch b.fault {
	case "no ID":
		reply.Id = ""
	case "chatter":
		fmt.Println("printed on stdout")
		must(c.host.Log(ctx, diag.Warning, resource.URN(req.Urn), fmt.Sprint("careful with ", decodePlain(req.Properties)["value"].V)))
	}
	return reply, b.afterChange(id, reply.Properties)
}

func (c *cloud) Read(_ context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	b, err := c.receive("Read", req.Name, req)
	id := req.Id
	if renamed, ok := b.Renamed[id]; ok {
		id = renamed
	}
	inputs := load(id)
	if err != nil || inputs == nil {
		return &rpc.ReadResponse{}, err
	}
	reply := &rpc.ReadResponse{Id: id, Inputs: inputs, Properties: c.outputs(id, inputs)}
	return reply, b.afterChange(id, reply.Properties)
}

func (c *cloud) Update(_ context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	b, err := c.receive("Update", req.Name, req)
	reply := &rpc.UpdateResponse{Properties: c.outputs(req.Id, req.News)}
	if err != nil || (req.Preview && b.has("preview")) {
		return reply, err
	}
	save(req.Id, req.News)
	return reply, b.afterChange(req.Id, reply.Properties)
}

func (c *cloud) Delete(_ context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	_, err := c.receive("Delete", req.Name, req)
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, os.Remove(objectPath(req.Id))
}

// outputs are the inputs and an address, which is unknown without an ID.
func (c *cloud) outputs(id string, inputs *structpb.Struct) *structpb.Struct {
	outputs := decode(inputs)
	outputs["address"] = resource.NewProperty(c.region + "/" + id)
	if id == "" {
		outputs["address"] = resource.MakeComputed(resource.NewProperty(""))
	}
	return encode(outputs)
}

// afterChange acts out the faults that strike once the object is in its new state.
func (b behaviour) afterChange(id string, outputs *structpb.Struct) error {
	switch b.fault {
	case "crash":
		panic("the cloud caught fire")
	case "half fail":
		return rpcerror.WithDetails(rpcerror.New(codes.Unknown, "not ready"), &rpc.ErrorResourceInitFailed{
			Id: id, Properties: outputs, Reasons: []string{"it never became healthy"},
		})
	case "bad asset":
		asset, err := structpb.NewValue(map[string]any{resource.SigKey: resource.AssetSig, "text": 5})
		must(err)
		outputs.Fields["file"] = asset
	case "unknown output":
		outputs.Fields["address"] = structpb.NewStringValue(plugin.UnknownStringValue)
	}
	return nil
}
