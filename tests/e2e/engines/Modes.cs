// Draws tick 60 with the same code in each mode, and prints where tree 0's joints are as JSON.
// usage: Modes streamed|local PORT, or Modes embedded SCENE.sough
using System;
using System.IO;
using System.Linq;
using Sough;

static class Modes
{
    static void Check(Result result)
    {
        if (result != Result.Ok) throw new Exception(result.ToString());
    }

    static void Await(Client client, ulong tick)
    {
        for (;; client.Wait(1))
        {
            while (client.Poll(out Event next))
                if (next.Kind == EventKind.Closed || next.Kind == EventKind.Refused) throw new Exception(next.Text);
            if (client.Info.Tick == tick) return;
        }
    }

    static void Main(string[] words)
    {
        using (var forest = words[0] == "embedded" ? new Forest(File.ReadAllBytes(words[1]), budgetS: 1) : null)
        using (var client = forest != null ? new Client(forest) : new Client(port: int.Parse(words[1]), localSway: words[0] == "local"))
        {
            var camera = Camera.Default;
            camera.EyeM = new Vec3(0, 6, 15);
            Check(client.SetCamera(camera));
            if (forest != null)
            {
                byte[] start = forest.Save();
                Check(forest.Advance(1));
                Check(forest.Load(start));
            }
            Check(forest != null ? forest.Advance(2) : client.Step(60, out _));
            Await(client, 60);

            Check(client.GetModel(0, out Model model));
            var joints = new Transform[model.JointCount];
            Check(client.Pose(0, client.RenderTick(0), joints));
            var bases = joints.Select((joint, i) => FormattableString.Invariant(
                $"[{model.GetJoint(i).Parent}, {joint.PositionM.X}, {joint.PositionM.Y}, {joint.PositionM.Z}]"));
            Console.WriteLine("{\"local\": " + (client.Info.Local ? 1 : 0) + ", \"bases\": [" + string.Join(", ", bases) + "]}");
        }
    }
}
