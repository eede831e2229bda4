sough: 1
wind: {file: ../cwd/tests/fuzz/corpus/table/mast.csv, height: 10, dates: dmy}
terrain: {file: ../cwd/tests/fuzz/corpus/grid/hill.asc, units: {height: m}}
species:
  a: {file: ../cwd/tests/fuzz/corpus/table/cylinders.csv, unit: m, up: z, joints: 20}
  b: {file: ../cwd/tests/fuzz/corpus/lsystem/fork.ls, variants: 1}
stands:
  - {file: ../cwd/tests/fuzz/corpus/table/stems.csv, species: b, names: {oak: b}, columns: {x: x}, decimal: comma, within: 99}
