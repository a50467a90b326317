// Package jobs is the service behind the two acme providers, which test drift. It replaces a job
// whole on every write, and has habits. It lives in the folder that TEST_CLOUD names:
//
//	objects/<name>.json  the jobs that exist
//	calls.txt            each read and write, as "Update <name>"
//	habits.json          see Habits
package jobs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Job is a job's properties.
type Job = map[string]any

// Habits are read afresh for every call. The lists name top-level properties.
type Habits struct {
	// Filled in where a job lacks them. An object or a list of one goes into those that the job has.
	Defaults Job
	// Made lower case; never returned; never changed by an update; refused as input.
	Lowers, Withholds, Freezes, Refuses []string
	// Tasks come back sorted by key, and the policy is indented.
	Tidies bool
	// Writing any other job sets the tier of the one with this name.
	Promotes string
	// Every read fails.
	Unreachable bool
	// Create and update answer with what they were sent.
	Echoes bool
	// The provider always wants an update.
	Restless bool
	// For the Pulumi provider: what its Diff compares, and its answer to GetMapping.
	Diff  string
	Rules json.RawMessage
}

// Current returns the habits as they are now.
func Current() (habits Habits) {
	if text, err := os.ReadFile(inCloud("habits.json")); err == nil {
		Must(json.Unmarshal(text, &habits))
	}
	return habits
}

// Put creates or replaces a job; call is "Create" or "Update".
func Put(call string, sent Job) Job {
	habits, name := Current(), sent["name"].(string)
	log(call, name)
	var job Job
	Must(json.Unmarshal(marshal(sent), &job))
	if old := load(name); old != nil {
		for _, key := range habits.Freezes {
			job[key] = old[key]
		}
	}
	fill(job, habits.Defaults)
	for _, key := range habits.Lowers {
		if text, ok := job[key].(string); ok {
			job[key] = strings.ToLower(text)
		}
	}
	if habits.Tidies {
		tidy(job)
	}
	Must(os.MkdirAll(inCloud("objects"), 0o700))
	Must(os.WriteFile(objectPath(name), marshal(job), 0o600))
	if other := load(habits.Promotes); other != nil && habits.Promotes != name {
		other["tier"] = "gold"
		Must(os.WriteFile(objectPath(habits.Promotes), marshal(other), 0o600))
	}
	if habits.Echoes {
		return view(sent, Habits{})
	}
	return view(job, habits)
}

// Get returns nil for a job that does not exist.
func Get(name string) (Job, error) {
	log("Read", name)
	habits, job := Current(), load(name)
	if habits.Unreachable {
		return nil, errors.New("the service is unreachable")
	} else if job == nil {
		return nil, nil
	}
	return view(job, habits), nil
}

// Delete removes a job.
func Delete(name string) {
	log("Delete", name)
	Must(os.RemoveAll(objectPath(name)))
}

func view(job Job, habits Habits) Job {
	job = maps.Clone(job)
	maps.DeleteFunc(job, func(key string, value any) bool {
		return value == nil || slices.Contains(habits.Withholds, key)
	})
	job["address"] = fmt.Sprint("jobs/", job["name"])
	return job
}

func fill(job, defaults Job) {
	for key, value := range defaults {
		switch model := value.(type) {
		case Job:
			if inner, ok := job[key].(Job); ok {
				fill(inner, model)
			}
		case []any:
			items, _ := job[key].([]any)
			for _, item := range items {
				fill(item.(Job), model[0].(Job))
			}
		default:
			if job[key] == nil {
				job[key] = value
			}
		}
	}
}

func tidy(job Job) {
	tasks, _ := job["tasks"].([]any)
	slices.SortStableFunc(tasks, func(a, b any) int {
		return strings.Compare(fmt.Sprint(a.(Job)["key"]), fmt.Sprint(b.(Job)["key"]))
	})
	if text, ok := job["policy"].(string); ok {
		var policy any
		Must(json.Unmarshal([]byte(text), &policy))
		job["policy"] = string(marshal(policy))
	}
}

func load(name string) (job Job) {
	text, err := os.ReadFile(objectPath(name))
	if os.IsNotExist(err) {
		return nil
	}
	Must(errors.Join(err, json.Unmarshal(text, &job)))
	return job
}

func log(call, name string) {
	file, err := os.OpenFile(inCloud("calls.txt"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	Must(err)
	_, err = fmt.Fprintln(file, call, name)
	Must(errors.Join(err, file.Close()))
}

func marshal(value any) []byte {
	text, err := json.MarshalIndent(value, "", " ")
	Must(err)
	return text
}

func objectPath(name string) string {
	return inCloud("objects", name+".json")
}

func inCloud(parts ...string) string {
	folder := os.Getenv("TEST_CLOUD")
	if folder == "" {
		panic("TEST_CLOUD must name a folder")
	}
	return filepath.Join(folder, filepath.Join(parts...))
}

// Must stops the provider at an error that no test expects.
func Must(err error) {
	if err != nil {
		panic(err)
	}
}
