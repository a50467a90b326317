// Compiled into a program whose configuration is too large for the variables in which the SDK
// looks for it. The limit applies only when a process starts, so they are set from inside.
package main

import (
	plumbjson "encoding/json"
	plumbio "io"
	plumbos "os"
)

func init() {
	var variables map[string]string
	// With no input, a kept build is being run as any other binary is.
	err := plumbjson.NewDecoder(plumbos.Stdin).Decode(&variables)
	if err != nil && err != plumbio.EOF {
		panic(err)
	}
	for name, value := range variables {
		if err := plumbos.Setenv(name, value); err != nil {
			panic(err)
		}
	}
}
