package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// behaviour is read afresh for every call.
type behaviour struct {
	// Methods that answer Unimplemented, and any of: secrets, resources, outputs, preview, assets,
	// diffs (Diff answers "unknown").
	Lacks []string
	// By "<method>" or "<method> <resource name>". Any method can "fail", "hang" or wait "until
	// cancelled"; see each method for its own faults.
	Faults map[string]string
	// Diff asks for delete-before-replace, or compares with the old inputs.
	DeleteBeforeReplace, InputDiff bool
	// New IDs that Read reports, by old ID.
	Renamed map[string]string

	fault string // For this call.
}

func (b behaviour) has(capability string) bool {
	return !slices.Contains(b.Lacks, capability)
}

// receive logs a call and acts out the faults that all methods share.
func (c *cloud) receive(method, name string, req proto.Message) (behaviour, error) {
	var b behaviour
	if text, err := os.ReadFile(inCloud("behaviour.json")); err == nil {
		must(json.Unmarshal(text, &b))
	}
	if b.fault = b.Faults[method+" "+name]; b.fault == "" {
		b.fault = b.Faults[method]
	}
	logCall(method, name, req)

	switch {
	case !b.has(method):
		return b, status.Errorf(codes.Unimplemented, "%s is not implemented", method)
	case b.fault == "fail":
		return b, fmt.Errorf("the cloud refused %s", method)
	case b.fault == "hang":
		time.Sleep(time.Hour)
	case b.fault == "until cancelled":
		<-c.cancelled
	}
	return b, nil
}

func logCall(method, name string, req proto.Message) {
	request, err := protojson.Marshal(req)
	must(err)
	line, err := json.Marshal(map[string]any{"method": method, "name": name, "request": json.RawMessage(request)})
	must(err)
	file, err := os.OpenFile(inCloud("calls.jsonl"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(err)
	defer file.Close()
	_, err = file.Write(append(line, '\n'))
	must(err)
}

func inCloud(parts ...string) string {
	folder := os.Getenv("TEST_CLOUD")
	if folder == "" {
		panic("TEST_CLOUD must name a folder")
	}
	return filepath.Join(folder, filepath.Join(parts...))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
