// Drives plumb through Go's Automation API.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optimport"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

type file struct {
	pulumi.CustomResourceState
}

func shout(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
	args.Props["content"] = pulumi.Sprintf("%s!", args.Props["content"])
	return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
}

func program(ctx *pulumi.Context) error {
	word := config.Require(ctx, "word")
	if word == "throw" {
		return errors.New("no such word")
	}
	farewell, err := ctx.RegisterResourceHook("farewell", func(*pulumi.ResourceHookArgs) error {
		return os.WriteFile("farewell.txt", nil, 0o600)
	}, nil)
	if err != nil {
		return err
	}
	ctx.Export("word", pulumi.ToSecret(word))
	return ctx.RegisterResource("host:index:File", "note",
		pulumi.Map{"path": pulumi.String(must(filepath.Abs("note.txt"))), "content": pulumi.String(word)}, &file{},
		pulumi.Transforms([]pulumi.ResourceTransform{shout}),
		pulumi.ResourceHooks(&pulumi.ResourceHookBinding{AfterDelete: []*pulumi.ResourceHook{farewell}}))
}

func inline(ctx context.Context) {
	stack := must(auto.UpsertStackInlineSource(ctx, "dev", "inline", program))
	err := stack.Workspace().CreateStack(ctx, "dev")
	check(auto.IsCreateStack409Error(err), err)
	err = stack.Workspace().SelectStack(ctx, "absent")
	check(auto.IsSelectStack404Error(err), err)
	succeed(stack.SetConfig(ctx, "word", auto.ConfigValue{Value: "hello"}))
	succeed(stack.SetTag(ctx, "team", "blue"))
	check(must(stack.GetTag(ctx, "team")) == "blue", "the tag")

	check(must(stack.Preview(ctx)).ChangeSummary["create"] == 2, "the preview")
	stream := make(chan events.EngineEvent, 100)
	word := must(stack.Up(ctx, optup.EventStreams(stream))).Outputs["word"]
	check(word.Secret && word.Value == "hello", word)
	summaries := 0
	for event := range stream {
		succeed(event.Error)
		if event.SummaryEvent != nil {
			summaries++
		}
	}
	check(summaries == 1, "the events")

	succeed(stack.SetConfig(ctx, "word", auto.ConfigValue{Value: "throw"}))
	_, err = stack.Up(ctx, optup.ContinueOnError())
	check(auto.IsRuntimeError(err) && strings.Contains(err.Error(), "no such word"), err)
	check(string(must(os.ReadFile("note.txt"))) == "hello!", "the file")

	succeed(stack.SetConfig(ctx, "word", auto.ConfigValue{Value: "hello"}))
	succeed(stack.Import(ctx, must(stack.Export(ctx))))
	must(stack.Destroy(ctx, optdestroy.RunProgram(true)))
	must(os.Stat("farewell.txt"))
	check(len(must(stack.History(ctx, 0, 0))) >= 3, "the history")
}

func local(ctx context.Context) {
	stack := must(auto.NewStackLocalSource(ctx, "dev", "."))
	check(must(stack.Up(ctx)).Outputs["answer"].Value == 42.0, "the output")
	check(must(stack.Refresh(ctx)).Summary.Result == "succeeded", "the refresh")
	check(*must(stack.Info(ctx)).ResourceCount == 1, "the listing")

	succeed(os.WriteFile("found.txt", nil, 0o600))
	found := []*optimport.ImportResource{{Type: "host:index:File", Name: "found", ID: "found.txt"}}
	code := must(stack.ImportResources(ctx, optimport.Resources(found))).GeneratedCode
	check(strings.Contains(code, "found.txt"), code)
}

func check(holds bool, what any) {
	if !holds {
		panic(fmt.Sprint("wrong: ", what))
	}
}

func succeed(err error) {
	check(err == nil, err)
}

func must[T any](value T, err error) T {
	succeed(err)
	return value
}

func main() {
	inline(context.Background())
	local(context.Background())
	fmt.Println("finished")
}
