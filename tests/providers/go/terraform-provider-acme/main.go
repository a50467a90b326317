// A Terraform provider for the jobs service. Like one on the legacy SDK, it stores whatever the
// service answers, and its plan is the proposed state.
package main

import (
	"context"
	"errors"
	"fmt"

	"example.com/plumb/pulumi-resource-gocloud/jobs"
	tf "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// The calls that acme lacks are never made for its schema.
type acme struct{ tf.ProviderServer }

func main() {
	jobs.Must(tf6server.Serve("example.com/plumb/acme", func() tf.ProviderServer { return acme{} }))
}

func (acme) GetProviderSchema(context.Context, *tf.GetProviderSchemaRequest) (*tf.GetProviderSchemaResponse, error) {
	return &tf.GetProviderSchemaResponse{
		Provider:        &tf.Schema{Block: &tf.SchemaBlock{}},
		ResourceSchemas: map[string]*tf.Schema{"acme_job": schema},
	}, nil
}

func (acme) GetResourceIdentitySchemas(context.Context, *tf.GetResourceIdentitySchemasRequest) (*tf.GetResourceIdentitySchemasResponse, error) {
	return &tf.GetResourceIdentitySchemasResponse{}, nil
}

func (acme) ValidateProviderConfig(context.Context, *tf.ValidateProviderConfigRequest) (*tf.ValidateProviderConfigResponse, error) {
	return &tf.ValidateProviderConfigResponse{}, nil
}

func (acme) ConfigureProvider(context.Context, *tf.ConfigureProviderRequest) (*tf.ConfigureProviderResponse, error) {
	return &tf.ConfigureProviderResponse{}, nil
}

func (acme) StopProvider(context.Context, *tf.StopProviderRequest) (*tf.StopProviderResponse, error) {
	return &tf.StopProviderResponse{}, nil
}

func (acme) ValidateResourceConfig(context.Context, *tf.ValidateResourceConfigRequest) (*tf.ValidateResourceConfigResponse, error) {
	return &tf.ValidateResourceConfigResponse{}, nil
}

func (acme) UpgradeResourceState(_ context.Context, req *tf.UpgradeResourceStateRequest) (*tf.UpgradeResourceStateResponse, error) {
	state, err := req.RawState.Unmarshal(schema.ValueType())
	jobs.Must(err)
	return &tf.UpgradeResourceStateResponse{UpgradedState: pack(state)}, nil
}

func (acme) ReadResource(_ context.Context, req *tf.ReadResourceRequest) (*tf.ReadResourceResponse, error) {
	job, err := jobs.Get(toJob(req.CurrentState)["name"].(string))
	return &tf.ReadResourceResponse{NewState: fromJob(job), Diagnostics: diagnose(err)}, nil
}

func (acme) PlanResourceChange(_ context.Context, req *tf.PlanResourceChangeRequest) (*tf.PlanResourceChangeResponse, error) {
	habits, prior, planned := jobs.Current(), fields(req.PriorState), fields(req.ProposedNewState)
	reply := &tf.PlanResourceChangeResponse{UnsafeToUseLegacyTypeSystem: true}
	for _, key := range habits.Refuses {
		if !planned[key].IsNull() {
			reply.Diagnostics = diagnose(fmt.Errorf("%s is reserved", key))
		}
	}
	for _, key := range []string{"id", "address", "tier"} {
		if (len(prior) == 0 && planned[key].IsNull()) || (habits.Restless && key == "address") {
			planned[key] = tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
		}
	}
	for _, key := range []string{"name", "zone"} {
		if len(prior) > 0 && !prior[key].Equal(planned[key]) {
			reply.RequiresReplace = append(reply.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(key))
		}
	}
	reply.PlannedState = pack(tftypes.NewValue(schema.ValueType(), planned))
	return reply, nil
}

func (acme) ApplyResourceChange(_ context.Context, req *tf.ApplyResourceChangeRequest) (*tf.ApplyResourceChangeResponse, error) {
	prior, job := toJob(req.PriorState), toJob(req.PlannedState)
	delete(job, "id")
	delete(job, "address")
	switch {
	case job == nil:
		jobs.Delete(prior["name"].(string))
	case prior == nil:
		job = jobs.Put("Create", job)
	default:
		job = jobs.Put("Update", job)
	}
	return &tf.ApplyResourceChangeResponse{NewState: fromJob(job), UnsafeToUseLegacyTypeSystem: true}, nil
}

func (acme) ImportResourceState(_ context.Context, req *tf.ImportResourceStateRequest) (*tf.ImportResourceStateResponse, error) {
	if req.ID == "" {
		return &tf.ImportResourceStateResponse{Diagnostics: diagnose(errors.New("the ID is empty"))}, nil
	}
	imported := &tf.ImportedResource{TypeName: req.TypeName, State: fromJob(jobs.Job{"name": req.ID})}
	return &tf.ImportResourceStateResponse{ImportedResources: []*tf.ImportedResource{imported}}, nil
}

func diagnose(err error) []*tf.Diagnostic {
	if err == nil {
		return nil
	}
	return []*tf.Diagnostic{{Severity: tf.DiagnosticSeverityError, Summary: err.Error()}}
}
