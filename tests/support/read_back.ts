// Runs in a page. Reads what a Forest's vertex shaders output, by transform feedback.
import type { Model } from "sough";
import type { Forest } from "sough/three";
import { BufferAttribute, InstancedBufferGeometry, Mesh, Scene, Vector3, WebGLRenderer } from "three";
import type { BufferGeometry, Camera, Material } from "three";

export type Batch = Mesh<InstancedBufferGeometry, Material>;

/** The batches of the last picture that have a vertex attribute of this name, each with its model. */
export function batchesWith(forest: Forest, attribute: string): { batch: Batch; model: Model }[] {
  return forest.children.flatMap((view) =>
    view.children
      .filter((child): child is Batch => child instanceof Mesh)
      .filter(({ visible, geometry }) => visible && geometry.hasAttribute(attribute))
      .map((batch) => ({ batch, model: (view as unknown as { model: Model }).model })),
  );
}

/** Wood with one vertex at the far end of each of these joints, since a coarse mesh leaves most twigs out. */
export function tipGeometry({ joints: { tipM } }: Model, joints: number[]): BufferGeometry {
  const each = (width: number, values: (joint: number) => number[]) =>
    new BufferAttribute(new Float32Array(joints.flatMap(values)), width);
  const position = each(3, (joint) => [...tipM.subarray(3 * joint, 3 * joint + 3)]);
  const skin = each(4, (joint) => [joint, 0, 0, 1]);
  return new InstancedBufferGeometry().setAttribute("position", position).setAttribute("woodSkin", skin);
}

export class VertexReader {
  readonly #renderer = new WebGLRenderer();
  readonly #gl = this.#renderer.getContext() as WebGL2RenderingContext;

  constructor() {
    const gl = this.#gl;
    const link = gl.linkProgram.bind(gl);
    gl.linkProgram = (program) => {
      // Three's Lambert shader passes on the negated position in the camera's frame.
      gl.transformFeedbackVaryings(program, ["vViewPosition"], gl.SEPARATE_ATTRIBS);
      link(program);
    };
    gl.enable(gl.RASTERIZER_DISCARD);
    this.#renderer.sortObjects = false;
  }

  /** For each of the batch's instances, where its material puts each vertex of `shape` in the world. */
  read(batch: Batch, shape: BufferGeometry, camera: Camera): Vector3[][] {
    const gl = this.#gl;
    const [{ count }, { instanceCount }] = [shape.attributes.position, batch.geometry];
    const geometry = new InstancedBufferGeometry();
    geometry.attributes = { ...batch.geometry.attributes, ...shape.attributes };
    for (const [name, attribute] of Object.entries(geometry.attributes))
      if (!name.startsWith("tree") && attribute.count !== count)
        geometry.setAttribute(name, new BufferAttribute(new Float32Array(4 * count).fill(1), 4));
    geometry.instanceCount = 1;
    geometry.setDrawRange(0, 3);
    const floats = new Float32Array(3 * count * instanceCount);
    const mesh = new Mesh(geometry, batch.material);
    mesh.frustumCulled = false;
    // Three has just bound the program, attributes and textures, and they are still bound.
    mesh.onAfterRender = () => {
      const buffer = gl.createBuffer();
      gl.bindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
      gl.bufferData(gl.TRANSFORM_FEEDBACK_BUFFER, floats.byteLength, gl.STREAM_COPY);
      gl.beginTransformFeedback(gl.POINTS);
      gl.drawArraysInstanced(gl.POINTS, 0, count, instanceCount);
      gl.endTransformFeedback();
      gl.getBufferSubData(gl.TRANSFORM_FEEDBACK_BUFFER, 0, floats);
      gl.deleteBuffer(buffer);
    };
    this.#renderer.render(new Scene().add(mesh), camera);
    return Array.from({ length: instanceCount }, (_, instance) =>
      Array.from({ length: count }, (_, vertex) =>
        new Vector3()
          .fromArray(floats, 3 * (instance * count + vertex))
          .negate()
          .applyMatrix4(camera.matrixWorld),
      ),
    );
  }
}
