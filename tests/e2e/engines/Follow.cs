// Steps a daemon through the C# binding, and prints what it saw as JSON. usage: Follow PORT TOKEN CA_FILE
using System;
using System.Linq;
using Sough;

static class Follow
{
    static readonly Transform[] joints = new Transform[4096], leaves = new Transform[16384];
    static readonly Instance[] instances = new Instance[16];
    static readonly Row[] rows = new Row[65536];
    static readonly Ray[] rays = { new Ray { OriginM = new Vec3(0, 1, 9), Direction = new Vec3(0, 0, -1), ReachM = 20 } };
    static readonly Collider[] colliders = { new Collider { Pose = new Transform { PositionM = new Vec3(50, 0, 0), Rotation = new Quat { W = 1 } }, RadiusM = 1 } };
    static readonly Vec3[] lowAndHighM = { new Vec3(0, 0.3f, 50), new Vec3(0, 100, 50) };
    static Drawn drawn;
    static Hit hit;
    static Happening first;

    static void Check(Result result)
    {
        if (result != Result.Ok) throw new Exception(result.ToString());
    }

    static Event Await(Client client, ulong request)
    {
        for (;; client.Wait(60))
            while (client.Poll(out Event next))
            {
                if (next.Kind == EventKind.Closed || next.Kind == EventKind.Refused) throw new Exception(next.Text);
                if (next.HappeningCount() > 0 && first.Sequence == 0) first = next.GetHappening(0);
                if (next.Kind == EventKind.Reply && next.Request == request) return next;
            }
    }

    static void Frame(Client client)
    {
        var camera = Camera.Default;
        camera.EyeM = new Vec3(0, 6, 20);
        Check(client.SetCamera(camera));
        Check(client.SetColliders(colliders, 1));
        Check(client.Step(1, out ulong request));
        Await(client, request);
        Check(client.CastRays(Query.Default, rays, 1, out request));
        hit = Await(client, request).GetHit(0);
        Check(client.RequestLight(Query.Default, rays, 1, out request));
        if (hit.What == HitKind.Wood && Await(client, request).GetLight(0) != 0) throw new Exception("light passes through wood");
        Check(client.RequestWind(lowAndHighM, 2, out request));
        Event winds = Await(client, request);
        if (winds.WindCount() != 2 || winds.GetWind(1).X <= winds.GetWind(0).X) throw new Exception("the wind does not grow with height");
        Check(client.SetOrigin(new Vec3(0, 0, 0)));
        double tick = client.RenderTick(1 / 60.0);
        Check(client.GetTree(0, out TreeState state));
        Check(client.Pose(state.Tree.Id, tick, joints, leaves));
        Check(client.Fill(camera, client.Info.Tick, instances, rows, out drawn));
    }

    static string StartAgain(Client client)
    {
        var restore = Edit.Of(EditKind.Restore);
        restore.Tree = 0;
        Check(client.Edit(restore, out ulong request));
        Check(client.Step(2, out request));
        Await(client, request);
        int pieces = client.GetPieces(0, client.Info.Tick, new Piece[4]);
        Check(client.ChangeScene("other.yaml", out request));
        Await(client, request);
        Check(client.RequestStats(out request));
        return $"\"restored_pieces\": {pieces}, \"other_stats\": {Await(client, request).Text}";
    }

    static void Main(string[] words)
    {
        string caPem = System.IO.File.ReadAllText(words[2]);
        using (var client = new Client("localhost", int.Parse(words[0]), words[1], reconnect: false, caPem: caPem))
        {
            Check(client.SetOptions(Options.Default));
            Check(client.SetPins(new[] { new Pin { Tree = 0 } }, out ulong request));
            Frame(client);
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int i = 1; i < 60; i++) Frame(client);
            long allocated = GC.GetAllocatedBytesForCurrentThread() - before;

            Check(client.GetModel(instances[0].Model, out Model model));
            Check(client.GetTile(0, 0, out Tile tile));
            float ground = tile.GroundM(16, 16) + tile.GetTree(0).Scale;
            var bases = joints.Take(model.JointCount).Select((joint, i) => FormattableString.Invariant(
                $"[{model.GetJoint(i).Parent}, {joint.PositionM.X}, {joint.PositionM.Y}, {joint.PositionM.Z}]"));
            string posed = string.Join(",", bases);
            Check(client.RequestMesh(0, 3, false, out request));
            string magic = System.Text.Encoding.ASCII.GetString(Await(client, request).CopyData(), 0, 4);
            Check(client.EditWind(11, float.NaN, out request));
            Await(client, request);
            Check(client.RequestStats(out request));
            string stats = Await(client, request).Text;
            ulong tick = client.Info.Tick;
            var fell = Edit.Of(EditKind.Fell);
            fell.Tree = 0;
            Check(client.FollowHappenings(0, out request));
            Check(client.Edit(fell, out request));
            Check(client.Step(5, out request));
            Await(client, request);
            var pieces = new Piece[4];
            string felled = $"{client.GetPieces(0, client.Info.Tick, pieces)} {pieces[0].State} {first.Kind} {first.Sequence}";
            var spans = new WoodSpan[4];
            felled += $" {client.GetSpans(0, client.Info.Tick, spans)} {spans[0].Owner} {spans[1].Owner} {spans[1].To}";
            long control = GC.GetAllocatedBytesForCurrentThread() - before;
            Console.WriteLine($"{{\"allocated\": {allocated}, \"control\": {control}, \"species\": \"{model.Species}\", " +
                $"\"tick\": {tick}, \"felled\": \"{felled}\", \"hit\": \"{hit.What} {hit.DistanceM:F0}\", \"drawn\": {drawn.InstanceCount}, \"magic\": \"{magic}\", " +
                $"\"ground\": {ground}, \"stats\": {stats}, {StartAgain(client)}, \"bases\": [{posed}]}}");
        }
    }
}
