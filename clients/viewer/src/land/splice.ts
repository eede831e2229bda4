import type { IUniform, Material } from "three";

/** GLSL to put after each named chunk of one of three's shaders. */
type Additions = Readonly<Record<string, string>>;

function add(source: string, additions: Additions): string {
  return source.replace(/#include <(\w+)>/g, (line, chunk: string) =>
    chunk in additions ? `${line}\n${additions[chunk]}\n` : line,
  );
}

/** Extends a built-in material, which keeps its lights, shadows and fog. */
export function splice(
  material: Material,
  uniforms: Record<string, IUniform>,
  vertex: Additions,
  fragment: Additions,
): void {
  material.customProgramCacheKey = () => material.name;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = add(shader.vertexShader, vertex);
    shader.fragmentShader = add(shader.fragmentShader, fragment);
  };
}
