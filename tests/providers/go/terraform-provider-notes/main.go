// A Terraform provider that moves state from notes_old to notes_new, which no provider that the
// tests can install does. Its objects exist only in the state.
package main

import (
	"context"
	"encoding/json"
	"log"

	tf "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// The calls that notes lacks are never made for its schema.
type notes struct{ tf.ProviderServer }

func main() {
	if err := tf6server.Serve("example.com/plumb/notes", func() tf.ProviderServer { return notes{} }); err != nil {
		log.Fatal(err)
	}
}

func withOne(attribute string) *tf.Schema {
	only := &tf.SchemaAttribute{Name: attribute, Type: tftypes.String, Required: true}
	return &tf.Schema{Block: &tf.SchemaBlock{Attributes: []*tf.SchemaAttribute{only}}}
}

func (notes) GetProviderSchema(context.Context, *tf.GetProviderSchemaRequest) (*tf.GetProviderSchemaResponse, error) {
	return &tf.GetProviderSchemaResponse{
		Provider:           &tf.Schema{Block: &tf.SchemaBlock{}},
		ResourceSchemas:    map[string]*tf.Schema{"notes_old": withOne("body"), "notes_new": withOne("text")},
		ServerCapabilities: &tf.ServerCapabilities{MoveResourceState: true},
	}, nil
}

func (notes) MoveResourceState(_ context.Context, req *tf.MoveResourceStateRequest) (*tf.MoveResourceStateResponse, error) {
	if req.SourceTypeName != "notes_old" || req.TargetTypeName != "notes_new" {
		refusal := &tf.Diagnostic{Severity: tf.DiagnosticSeverityError, Summary: "there is no way back"}
		return &tf.MoveResourceStateResponse{Diagnostics: []*tf.Diagnostic{refusal}}, nil
	}
	var old map[string]string
	if err := json.Unmarshal(req.SourceState.JSON, &old); err != nil {
		return nil, err
	}
	moved, err := json.Marshal(map[string]string{"text": old["body"]})
	return &tf.MoveResourceStateResponse{TargetState: &tf.DynamicValue{JSON: moved}}, err
}

func (notes) GetResourceIdentitySchemas(context.Context, *tf.GetResourceIdentitySchemasRequest) (*tf.GetResourceIdentitySchemasResponse, error) {
	return &tf.GetResourceIdentitySchemasResponse{}, nil
}

func (notes) ValidateProviderConfig(context.Context, *tf.ValidateProviderConfigRequest) (*tf.ValidateProviderConfigResponse, error) {
	return &tf.ValidateProviderConfigResponse{}, nil
}

func (notes) ConfigureProvider(context.Context, *tf.ConfigureProviderRequest) (*tf.ConfigureProviderResponse, error) {
	return &tf.ConfigureProviderResponse{}, nil
}

func (notes) StopProvider(context.Context, *tf.StopProviderRequest) (*tf.StopProviderResponse, error) {
	return &tf.StopProviderResponse{}, nil
}

func (notes) ValidateResourceConfig(context.Context, *tf.ValidateResourceConfigRequest) (*tf.ValidateResourceConfigResponse, error) {
	return &tf.ValidateResourceConfigResponse{}, nil
}

func (notes) UpgradeResourceState(_ context.Context, req *tf.UpgradeResourceStateRequest) (*tf.UpgradeResourceStateResponse, error) {
	return &tf.UpgradeResourceStateResponse{UpgradedState: &tf.DynamicValue{JSON: req.RawState.JSON}}, nil
}

func (notes) ReadResource(_ context.Context, req *tf.ReadResourceRequest) (*tf.ReadResourceResponse, error) {
	return &tf.ReadResourceResponse{NewState: req.CurrentState}, nil
}

func (notes) PlanResourceChange(_ context.Context, req *tf.PlanResourceChangeRequest) (*tf.PlanResourceChangeResponse, error) {
	return &tf.PlanResourceChangeResponse{PlannedState: req.ProposedNewState}, nil
}

func (notes) ApplyResourceChange(_ context.Context, req *tf.ApplyResourceChangeRequest) (*tf.ApplyResourceChangeResponse, error) {
	return &tf.ApplyResourceChangeResponse{NewState: req.PlannedState}, nil
}
