// Sends the default camera, and then one that sees through trees. usage: Look PORT
using System;
using Sough;

static class Look
{
    static void Send(Client client, Camera camera)
    {
        if (client.SetCamera(camera) != Result.Ok) throw new Exception("the camera was refused");
        client.RequestStats(out ulong request);
        for (;; client.Wait(60))
            while (client.Poll(out Event next))
            {
                if (next.Kind == EventKind.Closed) throw new Exception(next.Text);
                if (next.Kind == EventKind.Reply && next.Request == request) return;
            }
    }

    static void Main(string[] words)
    {
        using (var client = new Client("127.0.0.1", int.Parse(words[0]), reconnect: false))
        {
            var camera = Camera.Default;
            Send(client, camera);
            camera.Occlusion = false;
            camera.LeafOpacity = 0.75f;
            Send(client, camera);
        }
    }
}
