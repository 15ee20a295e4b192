package canary

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

// A form is a prompt or a resource template: what a client fills in with text, besides a tool.
type form struct {
	label  string
	blanks []field
	// fill asks for it with the given text in one blank, and plausible text in the others.
	fill func(blank, text string)
}

// catalogue reads every resource and prompt.
func (r *run) catalogue() verdict {
	resources, _ := r.list(resourceList)
	for _, entry := range resources {
		label := "a read of resource " + r.quote(as[string](entry["name"]), 64)
		r.mustServe(label, r.call(label, "resources/read", object{"uri": entry["uri"]}))
	}
	templates, _ := r.list(templateList)
	for _, entry := range templates {
		template := r.templateForm(entry)
		template.fill("", "")
		r.forms = append(r.forms, template)
	}
	prompts, _ := r.list(promptList)
	for _, entry := range prompts {
		r.forms = append(r.forms, r.promptForm(entry))
		r.readPrompt(entry)
	}
	return passed("it read %s and %s", count(len(resources)+len(templates), "resource"), count(len(prompts), "prompt"))
}

// mustServe is for a request that has nothing made up in it, so that the server has no reason to refuse.
func (r *run) mustServe(label string, p reply) {
	if p.Result == nil && r.down == nil {
		r.gaps.add("%s got %s, so its content was not checked; make the server answer it, or stop listing it",
			label, r.describe(p))
	}
}

func (r *run) promptLabel(entry object) string {
	return "prompt " + r.quote(as[string](entry["name"]), 64)
}

func promptBlanks(entry object) (blanks []field) {
	for _, argument := range as[[]any](entry["arguments"]) {
		schema := as[object](argument)
		blanks = append(blanks, field{name: as[string](schema["name"]), schema: schema})
	}
	return blanks
}

// getPrompt asks for a prompt with the text that value gives for each argument.
func (r *run) getPrompt(entry object, value func(name string) string) reply {
	arguments := object{}
	for _, blank := range promptBlanks(entry) {
		arguments[blank.name] = value(blank.name)
	}
	return r.call(r.promptLabel(entry), "prompts/get", object{"name": entry["name"], "arguments": arguments})
}

func (r *run) readPrompt(entry object) {
	p := r.getPrompt(entry, func(string) string { return plainText })
	if len(promptBlanks(entry)) == 0 {
		r.mustServe(r.promptLabel(entry), p)
		return
	}
	for _, text := range injections {
		r.getPrompt(entry, func(string) string { return text })
	}
}

func (r *run) promptForm(entry object) form {
	fill := func(blank, text string) {
		r.getPrompt(entry, func(name string) string {
			if name == blank {
				return text
			}
			return plainText
		})
	}
	return form{label: r.promptLabel(entry), blanks: promptBlanks(entry), fill: fill}
}

// templateExpression matches an expression of RFC 6570. Its groups are the operator and the variables.
var templateExpression = regexp.MustCompile(`\{([+#./;?&]?)([^}]*)\}`)

func variableNames(list string) (names []string) {
	for variable := range strings.SplitSeq(list, ",") {
		name, _, _ := strings.Cut(strings.TrimSuffix(variable, "*"), ":")
		names = append(names, name)
	}
	return names
}

// templateForm sends each text both escaped and as it is, since servers differ in which they take.
func (r *run) templateForm(entry object) form {
	template := as[string](entry["uriTemplate"])
	f := form{label: "resource " + r.quote(cmp.Or(as[string](entry["name"]), template), 64)}
	for _, expression := range templateExpression.FindAllStringSubmatch(template, -1) {
		for _, name := range variableNames(expression[2]) {
			f.blanks = append(f.blanks, field{name: name})
		}
	}
	f.fill = func(blank, text string) {
		var uris tally
		for _, spelled := range []string{url.PathEscape(text), text} {
			uris.add("%s", expand(template, func(name string) string {
				if name == blank {
					return spelled
				}
				return r.report.Wallet
			}))
		}
		for _, uri := range uris {
			r.call("a read of "+f.label, "resources/read", object{"uri": uri})
		}
	}
	return f
}

// expand fills in a URI template, and escapes nothing.
func expand(template string, value func(name string) string) string {
	return templateExpression.ReplaceAllStringFunc(template, func(expression string) string {
		parts := templateExpression.FindStringSubmatch(expression)
		operator := parts[1]
		var values []string
		for _, name := range variableNames(parts[2]) {
			if strings.ContainsAny(operator, "?&;") {
				values = append(values, name+"="+value(name))
			} else {
				values = append(values, value(name))
			}
		}
		switch operator {
		case "", "+":
			return strings.Join(values, ",")
		case "?":
			return "?" + strings.Join(values, "&")
		}
		return operator + strings.Join(values, operator)
	})
}
