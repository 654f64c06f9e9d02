package analyzer

import (
	"fmt"
	"reflect"
	"strings"
)

// Options is the inverse of FromOptions. It leaves out what is the default.
func (c Config) Options() map[string]string {
	defaults := Default()
	usual, options := defaults.options(), map[string]string{}
	for name, field := range c.options() {
		if value := spell(field); value != spell(usual[name]) && name != "jieba.ordinal-position-mode" {
			options[name] = value
		}
	}
	return options
}

func spell(field any) string {
	if words, isList := field.(*[]string); isList {
		return strings.Join(*words, ";")
	}
	return fmt.Sprint(reflect.ValueOf(field).Elem())
}
