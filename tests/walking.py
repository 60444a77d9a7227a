from inspector.surface.schema import subschemas


def walk(schema, path=()):
    """The schema and every schema in it, in the order written."""
    yield path, schema
    for step, each in subschemas(schema):
        yield from walk(each, path + step)
