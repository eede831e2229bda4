// The tools that are dragged.
import { CylinderGeometry, Line3, Mesh, MeshLambertMaterial, SphereGeometry, Vector3 } from "three";
import type { BufferGeometry, Group } from "three";

import { sturdyJoint } from "./tool.js";
import type { Tool } from "./tool.js";

/** A thinner twig would only straighten, and leave its bough where it was. */
const HELD_RADIUS_M = 0.005;
const BALL_RADIUS_M = 0.8;
const SOFT_BALL_RADIUS_M = 0.3;
const ROPE_RADIUS_M = 0.025;
/** About what green wood bears. Each metre of a drag pulls with what would break a metre's length of the wood held. */
const STRENGTH_PA = 60e6;
const LEAST_PULL_N_M = 100;
const MOST_PULL_N = 20e3;

function addProp(props: Group, shape: BufferGeometry) {
  const mesh = new Mesh(shape, new MeshLambertMaterial({ color: "#ff7a2e", emissive: "#7a2c00" }));
  props.add(mesh);
  const remove = () => {
    mesh.removeFromParent();
    mesh.material.dispose();
    shape.dispose();
  };
  return { mesh, remove };
}

export const PULL: Tool = {
  name: "Pull",
  hint: "Drag a branch, then let go. Pull too far and it may snap.",
  async press({ client, aim, props }, place) {
    const hit = await aim.find(place, ["wood", "leaf"]);
    const pose = hit && client.pose(hit.tree);
    if (!pose) return undefined;
    const { tree } = hit;
    const scale = client.replica.trees.get(tree)?.scale ?? 1;
    const joint = sturdyJoint(pose.model, hit.joint, HELD_RADIUS_M / scale);
    const segment = ({ joints, tipsM } = pose) =>
      new Line3(new Vector3().fromArray(joints, 8 * joint), new Vector3().fromArray(tipsM(), 3 * joint));
    const pressedM = aim.beside(place, new Vector3(...hit.pointM));
    const along = pose.model.cage ? 0 : segment().closestPointToPointParameter(pressedM, true);
    const offsetM = segment().at(along, new Vector3()).sub(pressedM);
    const strengthN = (STRENGTH_PA * Math.PI * (scale * pose.model.joints.radiiM[2 * joint]) ** 3) / 4;
    const handM = pressedM.clone();
    const rope = addProp(props, new CylinderGeometry(ROPE_RADIUS_M, ROPE_RADIUS_M).rotateX(Math.PI / 2));
    return {
      move(to) {
        const goalM = handM.copy(aim.beside(to, pressedM)).clone().add(offsetM).toArray();
        const mostN = Math.min(Math.max(strengthN, LEAST_PULL_N_M) * handM.distanceTo(pressedM), MOST_PULL_N);
        return client.setGrabs([{ id: 0, tree, joint, along, goalM, mostN }]);
      },
      show() {
        const now = client.pose(tree);
        const heldM = segment(now).at(along, new Vector3());
        rope.mesh.visible = now !== undefined && now.owners[joint] < 0;
        rope.mesh.position.lerpVectors(heldM, handM, 0.5);
        rope.mesh.scale.z = heldM.distanceTo(handM) + ROPE_RADIUS_M;
        rope.mesh.lookAt(handM);
      },
      release() {
        rope.remove();
        return client.setGrabs([]);
      },
    };
  },
};

export const PUSH: Tool = {
  name: "Push",
  hint: "Press on a plant, and drag a ball through it.",
  async press({ client, aim, props }, place) {
    const hit = await aim.find(place, ["wood", "leaf"]);
    if (!hit) return undefined;
    const radiusM = client.pose(hit.tree)?.model.cage ? SOFT_BALL_RADIUS_M : BALL_RADIUS_M;
    const ball = addProp(props, new SphereGeometry(radiusM));
    return {
      move(to) {
        const positionM = ball.mesh.position.copy(aim.beside(to, new Vector3(...hit.pointM))).toArray();
        return client.setColliders([{ id: 0, shape: "sphere", positionM, radiusM }]);
      },
      release() {
        ball.remove();
        return client.setColliders([]);
      },
    };
  },
};
