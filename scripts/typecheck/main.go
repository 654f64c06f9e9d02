// Command typecheck checks the core's types for other platforms, each given as GOOS_GOARCH.
//
// Unlike go vet it compiles nothing, so it needs seconds and no C compiler for the platform. Names from C go unchecked.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// listed is a package as `go list` describes it.
type listed struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	Module            struct{ Main bool }
}

type importer func(path string) *types.Package

func (i importer) Import(path string) (*types.Package, error) { return i(path), nil }

func main() {
	for _, platform := range os.Args[1:] {
		if err := check(platform); err != nil {
			fmt.Fprintf(os.Stderr, "The core does not type-check for %s:\n%v\n", platform, err)
			os.Exit(1)
		}
	}
}

func check(platform string) error {
	system, processor, _ := strings.Cut(platform, "_")
	list := exec.Command(cmp.Or(os.Getenv("GO"), "go"), "list", "-deps", "-json", "./bridge")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=1", "GOOS="+system, "GOARCH="+processor), os.Stderr
	out, err := list.Output()
	if err != nil {
		return err
	}
	var problems []error
	positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); { // each follows its imports
		var p listed
		if err := packages.Decode(&p); err != nil {
			return err
		}
		if checked[p.ImportPath] != nil {
			continue
		}
		files, err := parse(positions, p)
		if err != nil {
			return err
		}
		config := types.Config{
			FakeImportC: true, IgnoreFuncBodies: !p.Module.Main, Sizes: types.SizesFor("gc", processor),
			Importer: importer(func(path string) *types.Package { return checked[cmp.Or(p.ImportMap[path], path)] }),
			Error: func(err error) {
				if p.Module.Main {
					problems = append(problems, err)
				}
			},
		}
		checked[p.ImportPath], _ = config.Check(p.ImportPath, positions, files, nil) // Error has seen them all
	}
	return errors.Join(problems...)
}

func parse(positions *token.FileSet, p listed) (files []*ast.File, err error) {
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
