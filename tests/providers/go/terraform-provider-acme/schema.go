package main

import (
	"encoding/json"
	"math/big"

	"example.com/plumb/pulumi-resource-gocloud/jobs"
	tf "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

var texts = tftypes.Map{ElementType: tftypes.String}

var schema = &tf.Schema{Block: &tf.SchemaBlock{Attributes: []*tf.SchemaAttribute{
	{Name: "id", Type: tftypes.String, Computed: true},
	{Name: "address", Type: tftypes.String, Computed: true},
	{Name: "name", Type: tftypes.String, Required: true},
	{Name: "tier", Type: tftypes.String, Optional: true, Computed: true},
	text("zone"), text("description"), text("owner"), text("password"), text("policy"),
	optional("retries", tftypes.Number),
	optional("tags", texts),
	nested("schedule", tf.SchemaObjectNestingModeSingle, text("cron"), optional("paused", tftypes.Bool)),
	nested("ports", tf.SchemaObjectNestingModeSet, optional("number", tftypes.Number), text("note")),
	nested("tasks", tf.SchemaObjectNestingModeList, text("key"), text("condition"),
		nested("cluster", tf.SchemaObjectNestingModeSingle,
			optional("workers", tftypes.Number), text("image"), optional("conf", texts),
			nested("profile", tf.SchemaObjectNestingModeSingle, text("policy")))),
}}}

func optional(name string, kind tftypes.Type) *tf.SchemaAttribute {
	return &tf.SchemaAttribute{Name: name, Type: kind, Optional: true}
}

func text(name string) *tf.SchemaAttribute {
	return optional(name, tftypes.String)
}

func nested(name string, mode tf.SchemaObjectNestingMode, attributes ...*tf.SchemaAttribute) *tf.SchemaAttribute {
	object := &tf.SchemaObject{Nesting: mode, Attributes: attributes}
	return &tf.SchemaAttribute{Name: name, NestedType: object, Optional: true}
}

func pack(value tftypes.Value) *tf.DynamicValue {
	packed, err := tf.NewDynamicValue(schema.ValueType(), value)
	jobs.Must(err)
	return &packed
}

func unpack(packed *tf.DynamicValue) tftypes.Value {
	value, err := packed.Unmarshal(schema.ValueType())
	jobs.Must(err)
	return value
}

func as[T any](value tftypes.Value) (result T) {
	jobs.Must(value.As(&result))
	return result
}

func fields(packed *tf.DynamicValue) map[string]tftypes.Value {
	return as[map[string]tftypes.Value](unpack(packed))
}

func fromJob(job jobs.Job) *tf.DynamicValue {
	if job != nil {
		job["id"] = job["name"]
	}
	text, err := json.Marshal(job)
	jobs.Must(err)
	return pack(unpack(&tf.DynamicValue{JSON: text}))
}

func toJob(packed *tf.DynamicValue) jobs.Job {
	job, _ := plain(unpack(packed)).(jobs.Job)
	return job
}

// plain leaves out what is null or unknown.
func plain(value tftypes.Value) any {
	switch kind := value.Type(); {
	case value.IsNull() || !value.IsKnown():
		return nil
	case kind.Is(tftypes.String):
		return as[string](value)
	case kind.Is(tftypes.Bool):
		return as[bool](value)
	case kind.Is(tftypes.Number):
		number := as[big.Float](value)
		float, _ := number.Float64()
		return float
	case kind.Is(tftypes.List{}) || kind.Is(tftypes.Set{}):
		items := []any{}
		for _, item := range as[[]tftypes.Value](value) {
			items = append(items, plain(item))
		}
		return items
	}
	object := jobs.Job{}
	for key, item := range as[map[string]tftypes.Value](value) {
		if item := plain(item); item != nil {
			object[key] = item
		}
	}
	return object
}
