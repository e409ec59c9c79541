// One job for each framework that finds its user's code through reflection.
Action job = args[0] switch
{
    "autofac" => AutofacJob.Run,
    "nunit" => NUnitJob.Run,
    var name => throw new ArgumentException($"there is no job named {name}"),
};
job();
