// Package deep copies values, so that code outside the library can't change what the library goes on to use.
package deep

import "reflect"

// Copy returns a value that shares no pointer, slice or map with v through its exported fields. What is nil stays
// nil, and what is empty stays empty. v must have no cycle, and no pointer within an array or an interface.
func Copy[T any](v T) T {
	unshare(reflect.ValueOf(&v).Elem())
	return v
}

// unshare replaces whatever v refers to by a copy.
func unshare(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				unshare(value)
			}
		}
	case v.IsZero():
	case kind == reflect.Pointer:
		v.Set(duplicate(v.Elem()).Addr())
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case kind == reflect.Map:
		fresh := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			fresh.SetMapIndex(key, duplicate(value))
		}
		v.Set(fresh)
	}
}

func duplicate(v reflect.Value) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	unshare(fresh)
	return fresh
}
