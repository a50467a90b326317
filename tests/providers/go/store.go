package main

import (
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
)

var keepAll = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true}

func decode(bag *structpb.Struct) resource.PropertyMap {
	properties, err := plugin.UnmarshalProperties(bag, keepAll)
	must(err)
	return properties
}

// decodePlain drops secret marks, which a cloud knows nothing of.
func decodePlain(bag *structpb.Struct) resource.PropertyMap {
	properties, err := plugin.UnmarshalProperties(bag, plugin.MarshalOptions{KeepUnknowns: true, KeepResources: true})
	must(err)
	return properties
}

func encode(properties resource.PropertyMap) *structpb.Struct {
	bag, err := plugin.MarshalProperties(properties, keepAll)
	must(err)
	return bag
}

func objectPath(id string) string {
	return inCloud("objects", id+".json")
}

func save(id string, inputs *structpb.Struct) {
	text, err := protojson.Marshal(encode(decodePlain(inputs)))
	must(err)
	must(os.MkdirAll(inCloud("objects"), 0o700))
	must(os.WriteFile(objectPath(id), text, 0o600))
}

// load returns nil for an object that does not exist.
func load(id string) *structpb.Struct {
	text, err := os.ReadFile(objectPath(id))
	if os.IsNotExist(err) {
		return nil
	}
	must(err)
	inputs := &structpb.Struct{}
	must(protojson.Unmarshal(text, inputs))
	return inputs
}
