package provider

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// variablePart stands for the part of a summary that is not a constant, here and in the page's headings.
const variablePart = "…"

func TestTroubleshootingPage_hasEverySummaryAndNoOther(t *testing.T) {
	page, err := os.ReadFile("../../templates/guides/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	found := findSummaries(t, productSources(t))
	for _, heading := range regexp.MustCompile(`(?m)^### (.+)$`).FindAllStringSubmatch(string(page), -1) {
		if found[heading[1]] == "" {
			t.Errorf("the page has the heading %q twice, or no error or warning has that summary", heading[1])
		}
		delete(found, heading[1])
	}
	for _, summary := range slices.Sorted(maps.Keys(found)) {
		t.Errorf("%s: templates/guides/troubleshooting.md lacks the heading: ### %s", found[summary], summary)
	}
}

func TestFindSummaries_followsEachWayToMakeOne(t *testing.T) {
	found := findSummaries(t, map[string]any{"p/a.go": `package p
		const constant = "From a constant"
		type config struct{ Warn func(summary, detail string) }
		func helper(n int, summary string) { diags.AddAttributeError(path, summary, "Detail") }
		func f() {
			diags.AddError("Direct", "Detail")
			helper(1, "Through a helper for " + name)
			c.Warn(constant, "Detail")
			fail := func(summary string) { r.Failure = &report.Failure{Summary: summary} }
			fail(fmt.Sprintf("Took %d of %v", 1, 2))
			_ = []report.Warning{{Summary: "In a list"}, {"By position", "Detail"}}
			_ = event.Warning{Summary: "An event"}
			_ = event.PlayStarted{Name: "Not a summary"}
			r.Failure.Summary = "Prefix: " + r.Failure.Summary
			summary := "In a variable"
			diags.AddWarning(unknowable(), "Detail")
		}`})
	want := []string{
		"An event", "By position", "Direct", "From a constant", "In a list", "In a variable", "Prefix: …",
		"Through a helper for …", "Took … of …", "unknowable(), which the test cannot work out",
	}
	if got := slices.Sorted(maps.Keys(found)); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// productSources names the Go files of internal/ that are not tests. Their content is nil, so that the parser reads
// them.
func productSources(t *testing.T) map[string]any {
	sources := map[string]any{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{"acceptance", "bench", "demo", "lab", "testdata"}, entry.Name()) {
			return filepath.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			sources[path] = nil
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

// summaryFinder goes by names, not by types. A summary is what is given to the framework's diagnostics, to a Failure or
// a Warning, or to a parameter or a variable named summary.
type summaryFinder struct {
	positions *token.FileSet
	// dir is the directory of the file at hand, which is the scope of unexported names.
	dir string
	// parameters holds, for each function that takes a summary, which argument that is.
	parameters map[string]int
	constants  map[string]ast.Expr
	found      map[string]string
}

// findSummaries returns each summary with a place where it is made.
func findSummaries(t *testing.T, sources map[string]any) map[string]string {
	f := &summaryFinder{
		positions: token.NewFileSet(), parameters: map[string]int{}, constants: map[string]ast.Expr{},
		found: map[string]string{},
	}
	for _, severity := range []string{"Error", "Warning"} {
		f.parameters["Add"+severity], f.parameters["New"+severity+"Diagnostic"] = 0, 0
		f.parameters["AddAttribute"+severity], f.parameters["NewAttribute"+severity+"Diagnostic"] = 1, 1
	}
	files := map[string]*ast.File{}
	for path, content := range sources {
		file, err := parser.ParseFile(f.positions, path, content, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = file
	}
	for _, visit := range []func(ast.Node){f.learn, f.collect} {
		for path, file := range files {
			f.dir = filepath.Dir(path)
			for node := range ast.Preorder(file) {
				visit(node)
			}
		}
	}
	return f.found
}

// key returns the name that an expression ends in, with its directory unless it is exported.
func (f *summaryFinder) key(expr ast.Expr) string {
	name := lastName(expr)
	if token.IsExported(name) {
		return name
	}
	return f.dir + "/" + name
}

func lastName(expr ast.Expr) string {
	text := types.ExprString(expr)
	return text[strings.LastIndexAny(text, ".*]")+1:]
}

// learn notes the constants, and the functions that take a summary.
func (f *summaryFinder) learn(node ast.Node) {
	switch node := node.(type) {
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok && node.Tok == token.CONST {
				for i, value := range spec.Values {
					f.constants[f.key(spec.Names[i])] = value
				}
			}
		}
	case *ast.FuncDecl:
		f.learnFunction(node.Name, node.Type)
	case *ast.Field:
		if signature, ok := node.Type.(*ast.FuncType); ok && len(node.Names) > 0 {
			f.learnFunction(node.Names[0], signature)
		}
	case *ast.AssignStmt:
		if function, ok := node.Rhs[0].(*ast.FuncLit); ok {
			f.learnFunction(node.Lhs[0], function.Type)
		}
	}
}

func (f *summaryFinder) learnFunction(name ast.Expr, signature *ast.FuncType) {
	var parameters []string
	for _, field := range signature.Params.List {
		for _, parameter := range field.Names {
			parameters = append(parameters, parameter.Name)
		}
	}
	if index := slices.Index(parameters, "summary"); index >= 0 {
		f.parameters[f.key(name)] = index
	}
}

func (f *summaryFinder) collect(node ast.Node) {
	switch node := node.(type) {
	case *ast.CallExpr:
		if index, takesOne := f.parameters[f.key(node.Fun)]; takesOne && index < len(node.Args) {
			f.add(node.Args[index])
		}
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			target := strings.ToLower(types.ExprString(node.Lhs[i]))
			if target == "summary" || strings.HasSuffix(target, "failure.summary") ||
				strings.HasSuffix(target, "warning.summary") {
				f.add(value)
			}
		}
	case *ast.CompositeLit:
		if list, isList := node.Type.(*ast.ArrayType); isList {
			for _, element := range node.Elts {
				if element, ok := element.(*ast.CompositeLit); ok && element.Type == nil {
					f.collectFields(list.Elt, element)
				}
			}
		} else if node.Type != nil {
			f.collectFields(node.Type, node)
		}
	}
}

func (f *summaryFinder) collectFields(kind ast.Expr, literal *ast.CompositeLit) {
	fields := map[string]ast.Expr{}
	for i, element := range literal.Elts {
		if field, isNamed := element.(*ast.KeyValueExpr); isNamed {
			fields[lastName(field.Key)] = field.Value
		} else if i == 0 && lastName(kind) == "Warning" {
			fields["Summary"] = element
		}
	}
	if fields["Summary"] != nil && slices.Contains([]string{"Failure", "Warning", "Diagnostic"}, lastName(kind)) {
		f.add(fields["Summary"])
	}
}

func (f *summaryFinder) add(expr ast.Expr) {
	summary := f.text(expr)
	if summary == variablePart {
		// These pass on a summary that is found where it is made.
		if strings.EqualFold(lastName(expr), "summary") || types.ExprString(expr) == "e.Name" {
			return
		}
		summary = types.ExprString(expr) + ", which the test cannot work out"
	}
	f.found[summary] = f.positions.Position(expr.Pos()).String()
}

func (f *summaryFinder) text(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(expr.Value)
		return text
	case *ast.BinaryExpr:
		return f.text(expr.X) + f.text(expr.Y)
	case *ast.CallExpr:
		if lastName(expr.Fun) == "Sprintf" {
			return regexp.MustCompile(`%[a-z]`).ReplaceAllString(f.text(expr.Args[0]), variablePart)
		}
	case *ast.Ident, *ast.SelectorExpr:
		if value := f.constants[f.key(expr)]; value != nil && lastName(expr) != "Name" {
			return f.text(value)
		}
	}
	return variablePart
}
