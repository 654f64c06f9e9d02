// DuckDB's own import of GeoArrow drops a reference system that it cannot look up, which without the spatial extension
// is nearly any.
#include "shapes.hpp"

#include "duckdb/common/arrow/schema_metadata.hpp"
#include "duckdb/common/types/geometry.hpp"
#include "duckdb/common/types/geometry_crs.hpp"
#include "duckdb/common/vector/flat_vector.hpp"
#include "duckdb/common/vector/string_vector.hpp"

namespace duckdb::paimon {

LogicalType WithShapes(ClientContext &context, const LogicalType &type, const ArrowSchema &schema) {
	switch (type.id()) {
	case LogicalTypeId::BLOB: {
		auto crs = ArrowSchemaMetadata(schema.metadata).GetOption("paimon.geometry.crs");
		if (crs.empty()) {
			return type;
		}
		auto known = CoordinateReferenceSystem::TryIdentify(context, crs);
		return known ? LogicalType::GEOMETRY(*known) : LogicalType::GEOMETRY(crs);
	}
	case LogicalTypeId::LIST:
		return LogicalType::LIST(WithShapes(context, ListType::GetChildType(type), *schema.children[0]));
	case LogicalTypeId::MAP: {
		auto entry = schema.children[0]->children;
		return LogicalType::MAP(WithShapes(context, MapType::KeyType(type), *entry[0]),
		                        WithShapes(context, MapType::ValueType(type), *entry[1]));
	}
	case LogicalTypeId::STRUCT: {
		auto members = StructType::GetChildTypes(type);
		for (idx_t i = 0; i < members.size(); i++) {
			members[i].second = WithShapes(context, members[i].second, *schema.children[i]);
		}
		return LogicalType::STRUCT(std::move(members));
	}
	default:
		return type;
	}
}

void NormalizeShapes(Vector &shapes, idx_t count) {
	auto values = FlatVector::GetDataMutable<string_t>(shapes);
	auto &heap = StringVector::GetStringHeap(shapes);
	for (idx_t i = 0; i < count; i++) {
		if (FlatVector::Validity(shapes).RowIsValid(i)) {
			auto stored = values[i];
			Geometry::FromBinary(stored, values[i], heap, true);
		}
	}
}

} // namespace duckdb::paimon
